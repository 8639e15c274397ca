//! `response`.

use bulkhead_proto::v1;
use wasmtime::Result;

use super::Imports;
use super::wit::{
    self,
    response::{Condition, ConditionStatus, Severity, StepResult, Target},
};

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

fn target(target: Target) -> i32 {
    match target {
        Target::Composite => v1::Target::Composite.into(),
        Target::CompositeAndClaim => v1::Target::CompositeAndClaim.into(),
    }
}

impl wit::response::Host for Imports<'_> {
    fn add_result(&mut self, added: StepResult) -> Result<()> {
        let (state, meter) = self.metered_state()?;
        meter.keep_texts([&added.message].into_iter().chain(&added.reason))?;
        let severity = match added.severity {
            Severity::Normal => v1::Severity::Normal,
            Severity::Warning => v1::Severity::Warning,
            Severity::Fatal => v1::Severity::Fatal,
        };
        state.response.results.push(v1::Result {
            severity: severity.into(),
            message: added.message,
            reason: added.reason,
            target: added.target.map(target),
        });
        Ok(())
    }

    fn add_condition(&mut self, added: Condition) -> Result<()> {
        let (state, meter) = self.metered_state()?;
        meter.keep_texts([&added.name, &added.reason].into_iter().chain(&added.message))?;
        let status = match added.status {
            ConditionStatus::Unknown => v1::Status::ConditionUnknown,
            ConditionStatus::Met => v1::Status::ConditionTrue,
            ConditionStatus::Unmet => v1::Status::ConditionFalse,
        };
        state.response.conditions.push(v1::Condition {
            r#type: added.name,
            status: status.into(),
            reason: added.reason,
            message: added.message,
            target: added.target.map(target),
        });
        Ok(())
    }

    fn set_output(&mut self, output: String) -> Result<()> {
        let output = self.0.accept_object(&output, || "an output".to_owned())?;
        self.state()?.response.output = Some(output);
        Ok(())
    }

    fn set_ttl(&mut self, nanoseconds: i64) -> Result<()> {
        self.state()?.ttl = Some(bulkhead_proto::Duration {
            seconds: nanoseconds / NANOSECONDS_PER_SECOND,
            nanos: (nanoseconds % NANOSECONDS_PER_SECOND) as i32,
        });
        Ok(())
    }
}
