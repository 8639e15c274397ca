"""No result, log line or metric shows a value of the request, or a password in a source."""

import base64
import json
import os

import pytest

from tests.e2e.client import connect, fatal, guest, request
from tests.e2e.scraping import get

MARKER = "hunter2"
VALUE = "option('params').oxr.spec.word"
LOGIN = f"user:{MARKER}@THE_REGISTRY"
ENVIRONMENT = "apiextensions.crossplane.io/environment"


def kcl(source="items = []", **spec):
    return {"kind": "KCLInput", "spec": {"source": source, **spec}}


def kcl_message(kind, fields):
    return kcl(f"items = [{{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = {kind}, {fields}}}]")


def patching(*transforms, **template):
    patch = {"fromFieldPath": "spec.word", "toFieldPath": "data.a", "transforms": list(transforms)}
    whole = {"name": "it", "base": {"apiVersion": "v1", "kind": "Thing"}, "patches": [patch], **template}
    return {"kind": "Resources", "resources": [whole]}


def filtering(expression):
    word = "observed.composite.resource.spec.word"
    return {"kind": "Filters", "filters": [{"name": "it", "expression": expression.replace("WORD", word)}]}


def selecting(path):
    selector = {"matchLabels": [{"key": "a", "valueFromFieldPath": path}]}
    return {"kind": "Input", "spec": {"environmentConfigs": [{"type": "Selector", "selector": selector}]}}


def fetching(path):
    selector = {"matchLabels": [{"key": "a", "valueFromFieldPath": path}]}
    return {"kind": "Input", "spec": {"extraResources": [{"type": "Selector", "selector": selector}]}}


def calculating(**parameters):
    return {"kind": "Parameters", **parameters}


ADDRESSES = [
    f"ssh://{LOGIN}/a.git",
    f"git+ssh://{LOGIN}/a.git\n",
    f"git::ssh://{LOGIN}/a.git",
    f"HTTPS://{LOGIN}/a.k",
    f" https://{LOGIN}/a.k",
    f"https://{LOGIN}/a.k",
    f"git::https://{LOGIN}/a",
    f"oci://{LOGIN}/a:1",
    f"//{LOGIN}/a",
    f"{LOGIN}/a",
]

FAILING = {
    "sources": [
        *(kcl(address) for address in ADDRESSES),
        *(guest(address, {}) for address in ADDRESSES),
        *(kcl(dependencies=f'lib = "{address.strip()}"') for address in ADDRESSES),
        *(
            kcl(dependencies=f'lib = {{ {field} = "{address.strip()}" }}')
            for field in ["git", "oci", "path"]
            for address in ADDRESSES
        ),
        kcl(dependencies=f"lib = https://{LOGIN}/a"),
    ],
    "kcl": [
        kcl(credentials=f"user:{MARKER}"),
        kcl(credentials={"password": [MARKER]}),
        kcl(config=MARKER),
        kcl_message("'Context'", f"data = {VALUE}"),
        kcl_message("'Conditions'", f"conditions = {VALUE}"),
        kcl_message("'Conditions'", f"conditions = [{{force = {VALUE}}}]"),
        kcl_message("'Conditions'", f"conditions = [{{target = {VALUE}}}]"),
        kcl_message("'Events'", f"events = [{{event.type = {VALUE}}}]"),
        kcl_message("'CompositeConnectionDetails'", f"data.a = {VALUE}"),
        kcl_message("'RequiredResources'", f"requirements.a = {VALUE}"),
        kcl(f"items = [{VALUE}]"),
        kcl(f"items = [{{metadata = {{name = 'a', annotations = {{'krm.kcl.dev/ready' = {VALUE}}}}}}}]"),
    ],
    "patch-and-transform": [
        patching({"type": "convert", "convert": {"toType": "int64"}}),
        patching({"type": "convert", "convert": {"toType": "object", "format": "json"}}),
        patching({"type": "convert", "convert": {"toType": "float64", "format": "quantity"}}),
        patching({"type": "map", "map": {"a": "b"}}),
        patching({"type": "math", "math": {"type": "Multiply", "multiply": 2}}),
        patching({"type": "string", "string": {"type": "Format", "fmt": "%d"}}),
        patching({"type": "string", "string": {"type": "Convert", "convert": "FromBase64"}}),
        patching({"type": "string", "string": {"type": "Regexp", "regexp": {"match": "^$"}}}),
        patching({"type": "string", "string": {"type": "Join", "join": {"separator": ","}}}),
        patching(patches=[{"fromFieldPath": "spec.word.below", "toFieldPath": "data.a"}]),
        patching(readinessChecks=[{"type": "MatchInteger", "fieldPath": "spec.word", "matchInteger": 1}]),
    ],
    "cel-filter": [
        filtering(expression)
        for expression in [
            "WORD",
            "int(WORD) == 1",
            "{'a': true}[WORD]",
            "'a'.matches(WORD + '(')",
            "duration(WORD) > duration('1s')",
            "timestamp(WORD).getHours() == 1",
            "timestamp(0).getHours(WORD) == 1",
            "WORD.below",
        ]
    ],
    "environment-configs": [selecting("spec"), selecting("spec.word.below"), selecting("spec.word[0]")],
    "extra-resources": [fetching("spec"), fetching("spec.word.below"), fetching("spec.word[0]")],
    "cidr": [
        calculating(cidrFuncField="spec.word"),
        calculating(cidrFunc="cidrnetmask", prefixField="spec.word"),
        calculating(cidrFunc="cidrhost", prefix="10.0.0.0/8", hostNumField="spec.word"),
        calculating(cidrFunc="cidrsubnets", prefix="10.0.0.0/8", newBitsField="spec.word"),
        calculating(cidrFunc="multiprefixloop", multiPrefixField="spec.word"),
    ],
}


def marked(given, **fields):
    thing = {"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "it"}, "spec": {"word": MARKER}}
    observed = {"composite": {"resource": thing}, "resources": {"it": {"resource": thing}}}
    desired = {"resources": {"it": {"resource": {"apiVersion": "v1", "kind": "Thing"}}}}
    return request(observed=observed, desired=desired, input=given, **fields)


def assert_keeps_quiet(server):
    assert MARKER not in get(server, "/metrics")[1]
    assert MARKER not in str(server.log)


@pytest.mark.parametrize("subject", FAILING)
def test_a_failure_shows_no_value(serve, registry, subject):
    server = serve("--insecure", env={**os.environ, "KPM_REG": registry.host})
    call = connect(server)
    inputs = json.loads(json.dumps(FAILING[subject]).replace("THE_REGISTRY", registry.host))
    said = [(given, list(call(marked(given)).results)) for given in inputs]
    assert [(given, results) for given, results in said if not results or MARKER in str(results)] == []
    assert_keeps_quiet(server)


def test_nor_does_one_show_the_context_or_a_credential(serve, registry):
    server = serve("--insecure")
    call = connect(server)
    checked = {"kind": "Input", "celHealthCheckCustomizationFrom": "checks"}
    defaults = {"kind": "Input", "spec": {"defaultData": {"a": 1}}}
    context = {"checks": {"_v1_Thing": MARKER}, ENVIRONMENT: MARKER}
    for given in [checked, defaults, patching()]:
        [result] = call(marked(given, context=context)).results
        assert MARKER not in result.message

    for config in [f'"{MARKER}"', f'{{"auths": "{MARKER}"}}', f'{{"auths": {{"a": "{MARKER}"}}}}']:
        data = {".dockerconfigjson": base64.b64encode(config.encode()).decode()}
        credentials = {"kcl-registry": {"credentialData": {"data": data}}}
        assert MARKER not in fatal(call(marked(kcl(f"oci://{registry.host}/a:1"), credentials=credentials)))
    assert_keeps_quiet(server)
