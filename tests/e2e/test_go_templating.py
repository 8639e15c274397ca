import base64
import json
import os
import subprocess

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from tests.e2e.client import connect, fatal, request
from tests.e2e.test_kcl_sources import login, push

OUT = 'kind: A\nmetadata:\n  annotations:\n    {{ setResourceNameAnnotation "out" }}\nvalue: '


def template(text):
    return request(input={"kind": "GoTemplate", "source": "Inline", "inline": {"template": text}})


def shown(response):
    assert not response.results
    return response.desired.resources["out"].resource["value"]


def test_a_template_that_cannot_end_well_costs_one_fatal_result(serve):
    call = connect(serve("--insecure", "--timeout=1h", "--fuel=200M"))
    for text, words in [
        ('{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', "too deeply"),
        ('{{ include "manifests" . }}', "too deeply"),
        ("{{ until 1000000000 }}", "would not fit in memory"),
        ("{{ range 1000000000 }}{{ end }}", "--fuel"),
        ('{{ $a := repeat 9999 "a" }}{{ range 1000000000 }}{{ $_ := adler32sum $a }}{{ end }}', "--fuel"),
        ('{{ repeat 1000000000 "a" }}', "--memory-limit"),
        ("{{ until 100000000 }}", "--memory-limit"),
        ('{{ getHostByName "localhost" }}', "no network"),
    ]:
        response = call(template(text))
        assert len(response.results) == 1
        assert words in fatal(response)
        assert shown(call(template(OUT + "{{ add 1 1 }}"))) == 2


def test_fuel_alone_limits_a_long_loop(serve):
    loops = "{{ $n := 0 }}{{ range until 1000 }}{{ range $i := until 1000 }}"
    body = "{{ if lt (mod $i 2) 1 }}{{ $n = add $n 1 }}{{ end }}{{ end }}{{ end }}"
    call = connect(serve("--insecure", "--timeout=1h"))
    assert shown(call(template(loops + body + OUT + "{{ $n }}"))) == 500_000


def test_a_loop_may_make_more_than_the_memory_limit_if_it_keeps_little(serve):
    call = connect(serve("--insecure", "--timeout=1h"))
    composite = {"resource": {"kind": "App", "spec": {"name": "a", "text": "x" * 300_000}}}
    for loop, length in [
        ('{{ $v := "" }}{{ range 3000 }}{{ $v = printf "%s%s" $v (repeat 110 "k") }}{{ end }}', 330_000),
        (
            "{{ $v := list }}{{ range 1000 }}{{ $v = append $v (getCompositeResource $).spec.name }}{{ end }}",
            1000,
        ),
        (
            '{{ $v := 0 }}{{ range 1000 }}{{ $v = dict "a" (repeat 300000 "k") }}{{ $_ := set $v "b" $v }}{{ end }}',
            2,
        ),
        ("{{ $v := 0 }}{{ range 1000000 }}{{ $v = list $v }}{{ end }}{{ $v = list }}", 0),
    ]:
        step = {"kind": "GoTemplate", "source": "Inline", "inline": {"template": loop + OUT + "{{ len $v }}"}}
        assert shown(call(request(input=step, observed={"composite": composite}))) == length


def test_a_template_can_hold_most_of_its_memory_limit(serve):
    call = connect(serve("--insecure", "--timeout=1h", "--memory-limit=64Mi"))
    block = '{{ repeat 100000 "k" }}'
    # Each holds 52 MB of the 67.
    for text, length in [
        ('{{ $v := repeat 52000000 "k" }}', 52_000_000),
        ('{{ $v := list }}{{ range 520 }}{{ $v = append $v (repeat 100000 "k") }}{{ end }}', 520),
        (
            '{{ define "a" }}{{ range 520 }}' + block + '{{ end }}{{ end }}{{ $v := include "a" . }}',
            52_000_000,
        ),
        ("{{ $v := list }}{{ range 3250000 }}{{ $v = append $v . }}{{ end }}", 3_250_000),
    ]:
        assert shown(call(template(text + OUT + "{{ len $v }}"))) == length


def test_only_render_shows_the_values_around_bad_yaml_and_only_if_asked(binary, serve, tmp_path):
    text = "password: {{ .context.password }}\nnote: a: b"
    step = {"kind": "GoTemplate", "source": "Inline", "inline": {"template": text}}
    env = {**os.environ, "BULKHEAD_SHOW_VALUES": "true"}
    call = connect(serve("--insecure", env=env))
    assert "1 | password: ***\n" in fatal(call(request(input=step, context={"password": "hunter2"})))

    xr_type = {"apiVersion": "example.org/v1", "kind": "App"}
    pipeline = [{"step": "a", "functionRef": {"name": "function-bulkhead"}, "input": step}]
    spec = {"compositeTypeRef": xr_type, "mode": "Pipeline", "pipeline": pipeline}
    composition = {"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "spec": spec}
    (tmp_path / "xr.json").write_text(json.dumps({**xr_type, "metadata": {"name": "a"}}))
    (tmp_path / "composition.json").write_text(json.dumps({**composition, "metadata": {"name": "a"}}))
    command = [binary, "render", "xr.json", "composition.json", "--context-values=password=hunter2"]
    for flags, value in [([], "***"), (["--show-values"], "hunter2")]:
        ran = subprocess.run(
            command + flags, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
        )
        assert f"1 | password: {value}\n" in ran.stderr


def test_includes_nest_as_deep_as_the_original_allows(serve):
    down = '{{ define "d" }}{{ if . }}{{ include "d" (sub . 1) }}{{ else }}end{{ end }}{{ end }}'
    assert shown(connect(serve("--insecure"))(template(down + OUT + '{{ include "d" 1000 }}'))) == "end"


def test_the_operator_gives_the_default_source_and_options(serve, tmp_path):
    (tmp_path / "out.yaml").write_text(OUT + "{{ .context.size }}")
    env = {
        **os.environ,
        "FUNCTION_GO_TEMPLATING_DEFAULT_SOURCE": str(tmp_path),
        "FUNCTION_GO_TEMPLATING_DEFAULT_OPTIONS": "missingkey=error",
    }
    call = connect(serve("--insecure", "--source-dir", tmp_path, env=env))
    assert shown(call(request(input={"kind": "GoTemplate"}, context={"size": 3}))) == 3
    assert "out.yaml:5:11" in fatal(call(request(input={"kind": "GoTemplate"}, context={"a": 1})))


def from_folder(path, secret=None):
    data = {key: base64.b64encode(value.encode()).decode() for key, value in (secret or {}).items()}
    return request(
        input={"kind": "GoTemplate", "source": "FileSystem", "fileSystem": {"dirPath": path}},
        credentials={"go-templating-registry": {"credentialData": {"data": data}}} if secret else {},
    )


def test_templates_come_from_a_registry(serve, registry):
    files = {"a.yaml": "{{ $size := 3 }}", "b/out.yaml": OUT + "{{ $size }}", ".hidden": "{{"}
    digest = push(registry, "team/sizes:1", files)
    push(registry, "team/parts:1", {"good/out.yaml": OUT + "good", "bad/out.yaml": "\n{{ fail `no` }}"})
    call, team = connect(serve("--insecure", *registry.flags)), f"oci://{registry.host}/team"

    assert shown(call(from_folder(f"{team}/sizes:1"))) == 3
    assert shown(call(from_folder(f"{team}/sizes@{digest}"))) == 3
    assert shown(call(from_folder(f"{team}/parts:1//good"))) == "good"
    assert "out.yaml:2:4" in fatal(call(from_folder(f"{team}/parts:1//bad")))
    for missing, words in [("parts:1//other", "other"), ("parts:2", "parts:2")]:
        message = fatal(call(from_folder(f"{team}/{missing}")))
        assert "input.fileSystem.dirPath" in message
        assert words in message


def test_a_private_registry_takes_a_credential_that_no_template_sees(serve, private_registry):
    push(private_registry, "team/own:1", {"out.yaml": OUT + '{{ hasKey . "credentials" }}'})
    call = connect(serve("--insecure", *private_registry.flags))
    path = f"oci://{private_registry.host}/team/own:1"

    assert shown(call(from_folder(path, login()))) is False
    for secret in [None, login(password="wrong")]:
        assert "cannot fetch the templates" in fatal(call(from_folder(path, secret)))


def test_another_library_takes_the_keys_and_certificates(serve):
    call = connect(serve("--insecure"))
    for authority, key in [
        ('genCA "ca" 9', "ecdsa"),
        ('genCAWithKey "ca" 9 (genPrivateKey "ecdsa")', "ed25519"),
    ]:
        leaf = f'genSignedCertWithKey "web" (list "127.0.0.1") (list "web") 9 $ca (genPrivateKey "{key}")'
        pairs = shown(
            call(template(OUT + "{{ $ca := " + authority + " }}{{ list $ca (" + leaf + ") | toJson }}"))
        )
        ca, web = (x509.load_pem_x509_certificate(pair["Cert"].encode()) for pair in pairs)
        web.verify_directly_issued_by(ca)
        assert [load_pem_private_key(pair["Key"].encode(), None).public_key() for pair in pairs] == [
            ca.public_key(),
            web.public_key(),
        ]
        names = web.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        assert [str(name.value) for name in names] == ["web", "127.0.0.1"]
