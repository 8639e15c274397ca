"""The arguments and variables of the replaced functions, and of `crossplane render`, carry over."""

import subprocess
from pathlib import Path

import pytest

from tests.e2e.client import connect, fatal, request

EXAMPLE = Path(__file__).parents[2] / "examples/patch-and-transform"
XR = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop"}}
OBSERVED = {"composite": {"resource": XR}}
TEMPLATE = """
apiVersion: v1
kind: ConfigMap
metadata: {annotations: {gotemplating.fn.crossplane.io/composition-resource-name: out}}
data: {region: "{{ .observed.composite.resource.spec.region }}"}
"""


@pytest.mark.parametrize(
    ("flags", "seconds"),
    [
        (["--insecure=1", "--debug=YES", "-d", "--debug=0", "--ttl=1m0s", "--ttl=1.5h"], 5400),
        (["--insecure", "--max-recv-message-size=4096", "--ttl=0"], 0),
        (
            ["--insecure", "--tls-certs-dir=", "--dependencies=", "--feature-gates=", "--default-source", ""],
            60,
        ),
    ],
)
def test_flags_are_read_as_go_reads_them(serve, monkeypatch, flags, seconds):
    monkeypatch.setenv("TLS_SERVER_CERTS_DIR", "")
    response = connect(serve(*flags))(request(observed=OBSERVED))
    assert not response.results
    assert response.meta.ttl.seconds == seconds


def test_go_templating_s_variable_raises_the_size_of_a_request(serve, monkeypatch):
    monkeypatch.setenv("FUNCTION_GO_TEMPLATING_MAX_RECV_MESSAGE_SIZE", "6")
    observed = {"composite": {"resource": {**XR, "spec": {"text": "a" * (5 << 20)}}}}
    assert not connect(serve("--insecure"))(request(observed=observed)).results


def test_the_default_source_and_options_reach_templates(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("FUNCTION_GO_TEMPLATING_DEFAULT_SOURCE", "/overridden")
    flags = ["--source-dir", tmp_path, "--default-source", tmp_path, "--default-options=missingkey=error"]
    call = connect(serve("--insecure", *flags))
    (tmp_path / "main.yaml").write_text(TEMPLATE)

    def run(spec):
        return call(
            request(observed={"composite": {"resource": {**XR, "spec": spec}}}, input={"kind": "GoTemplate"})
        )

    assert run({"region": "north"}).desired.resources["out"].resource["data"]["region"] == "north"
    assert "region" in fatal(run({}))
    assert "--default-guest" in fatal(call(request(observed=OBSERVED)))


def test_a_tracing_setting_that_bulkhead_lacks_is_a_warning(serve, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "zipkin")
    server = serve("--insecure")
    assert not connect(server)(request(observed=OBSERVED)).results
    [warning] = [entry for entry in server.log if entry.get("message") == "tracing is off"]
    assert "use otlp or none" in warning["error"]


def test_render_takes_a_value_for_a_switch(binary):
    def render(*flags):
        command = [binary, "render", EXAMPLE / "xr.yaml", EXAMPLE / "composition.yaml", *flags]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert render("--verbose", "--include-full-xr=true", "--include-context=true") == render("-xc")
    assert render("-x", "--include-full-xr=false") == render() != render("-x")
