//! Exports spans over OTLP, as OpenTelemetry's environment variables say.

use std::env;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context as _, bail};
use opentelemetry::trace::TracerProvider as _;
use opentelemetry::{Key, KeyValue};
use opentelemetry_otlp::SpanExporter as OtlpExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider, SpanData, SpanExporter};
use tokio::runtime::Handle;

/// What is left of the 30 seconds that Kubernetes gives a pod to stop, after the calls have had theirs.
const FLUSH_LIMIT: Duration = Duration::from_secs(3);

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

/// `None` while tracing is off, which is all that a call then pays for.
pub(crate) fn tracer() -> Option<&'static SdkTracer> {
    TRACER.get()
}

/// The export of spans. Dropping it sends those that are left.
pub struct Traces(SdkTracerProvider);

impl Traces {
    /// Starts tracing, if the environment asks for it. The collector is called from `runtime`, which
    /// must have threads of its own.
    pub fn from_env(runtime: &Handle) -> anyhow::Result<Option<Self>> {
        if !is_wanted(|name| env::var(name).ok())? {
            return Ok(None);
        }
        let exporter = {
            let _runtime = runtime.enter();
            OtlpExporter::builder().build()
        };
        let exporter = exporter.context(
            "cannot export traces; the endpoint must be http://HOST:PORT, or https://HOST:PORT with \
             the protocol http/protobuf",
        )?;
        let provider = SdkTracerProvider::builder()
            .with_resource(resource())
            .with_batch_exporter(OnRuntime { exporter, runtime: runtime.clone() })
            .build();
        TRACER.get_or_init(|| provider.tracer("bulkhead"));
        Ok(Some(Self(provider)))
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown_with_timeout(FLUSH_LIMIT) {
            tracing::warn!(%error, "cannot send the last spans");
        }
    }
}

/// Unlike an SDK's default, no variable means no tracing: most clusters have no collector on localhost.
fn is_wanted(variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<bool> {
    let read = |name: &str| {
        variable(name).map(|value| value.trim().to_lowercase()).filter(|value| !value.is_empty())
    };
    let otlp = |setting| {
        read(&format!("OTEL_EXPORTER_OTLP_TRACES_{setting}"))
            .or_else(|| read(&format!("OTEL_EXPORTER_OTLP_{setting}")))
    };
    match read("OTEL_TRACES_EXPORTER").as_deref() {
        _ if read("OTEL_SDK_DISABLED").as_deref() == Some("true") => return Ok(false),
        Some("none") => return Ok(false),
        None if otlp("ENDPOINT").is_none() => return Ok(false),
        None | Some("otlp") => {}
        Some(other) => bail!("OTEL_TRACES_EXPORTER is {other:?}; use otlp or none"),
    }
    match otlp("PROTOCOL").as_deref() {
        None | Some("grpc" | "http/protobuf") => Ok(true),
        Some(other) => bail!("the OTLP protocol is {other:?}; use grpc or http/protobuf"),
    }
}

fn resource() -> Resource {
    let builder = Resource::builder()
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
    let given = Resource::builder().build().get(&Key::new("service.name"));
    match given {
        Some(name) if !name.as_str().starts_with("unknown_service") => builder.build(),
        _ => builder.with_service_name("function-bulkhead").build(),
    }
}

/// The SDK exports from a thread of its own, where the HTTP client would find no runtime.
#[derive(Debug)]
struct OnRuntime {
    exporter: OtlpExporter,
    runtime: Handle,
}

impl SpanExporter for OnRuntime {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.runtime.block_on(self.exporter.export(batch))
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wanted(environment: &str) -> Result<bool, String> {
        let variables = environment.split(' ').filter_map(|pair| pair.split_once('='));
        let find = |name: &str| variables.clone().find(|(known, _)| *known == name);
        is_wanted(|name| find(name).map(|(_, value)| value.into()))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn tracing_is_on_only_where_it_is_asked_for() {
        for (environment, is_on) in [
            ("", false),
            ("OTEL_SERVICE_NAME=a OTEL_EXPORTER_OTLP_PROTOCOL=http/json", false),
            ("OTEL_EXPORTER_OTLP_ENDPOINT=", false),
            ("OTEL_EXPORTER_OTLP_ENDPOINT=a", true),
            ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=a OTEL_SDK_DISABLED=false", true),
            ("OTEL_TRACES_EXPORTER=otlp", true),
            ("OTEL_EXPORTER_OTLP_ENDPOINT=a OTEL_TRACES_EXPORTER=none", false),
            ("OTEL_TRACES_EXPORTER=zipkin OTEL_SDK_DISABLED=TRUE", false),
        ] {
            assert_eq!(wanted(environment), Ok(is_on), "{environment}");
        }
    }

    #[test]
    fn what_cannot_be_done_is_refused() {
        assert!(wanted("OTEL_TRACES_EXPORTER=zipkin").unwrap_err().contains("use otlp or none"));
        let json = "OTEL_EXPORTER_OTLP_ENDPOINT=a OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json";
        assert!(wanted(json).unwrap_err().contains("use grpc or http/protobuf"));
    }
}
