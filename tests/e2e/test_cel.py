import subprocess

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fn

from tests.e2e.client import connect, fatal, request

SECRET = {"resources": {"it": {"resource": {"apiVersion": "v1", "kind": "Secret"}}}}
TEN = str(list(range(10)))

ENDLESS = f"{TEN}.all(x, " * 12 + "true" + ")" * 12
DOUBLING = "['x']" + ".map(x, x + x)" * 60 + " == []"


def filtering(expression):
    return request(
        desired=SECRET, input={"kind": "Filters", "filters": [{"name": "it", "expression": expression}]}
    )


def checking(expression):
    given = {"kind": "Input", "celHealthCheckCustomization": {"_v1_Secret": expression}}
    return request(observed=SECRET, desired=SECRET, input=given)


@pytest.mark.parametrize("asking", [filtering, checking])
def test_a_bomb_costs_one_fatal_result(serve, asking):
    call = connect(serve("--insecure", "--fuel=200M", "--memory-limit=16Mi"))
    for bomb, limit in [(ENDLESS, "--fuel"), (DOUBLING, "--memory-limit")]:
        response = call(asking(bomb))
        assert len(response.results) == 1
        assert limit in fatal(response)
    assert not call(asking("true")).results


def test_an_arena_can_fill_more_than_half_of_the_memory(serve):
    text = "['x']" + ".map(x, x + x)" * 15
    eleven_mebibytes = f"{text}.all(s, {list(range(176))}.all(i, s + s != ''))"
    assert not connect(serve("--insecure", "--memory-limit=16Mi"))(filtering(eleven_mebibytes)).results


def test_the_deepest_expressions_fit_the_stack(serve):
    call = connect(serve("--insecure"))
    for deep in ["[1].all(x, " * 245 + "true" + ")" * 245, "0" + " + 0" * 490 + " == 0"]:
        response = call(filtering(deep))
        assert not response.results
        assert "it" in response.desired.resources


def test_a_mistake_has_its_line_and_column(serve):
    message = fatal(connect(serve("--insecure"))(filtering("true &&\n  context.stage == 'dev'")))
    assert all(part in message for part in ["filters[0].expression", "line 2, column 11", '"stage"'])


@pytest.mark.parametrize(
    ("gates", "ready"),
    [
        ("", fn.READY_FALSE),
        ("CELHealthcheckCustomizations=true,AllAlpha=false", fn.READY_FALSE),
        ("CELHealthcheckCustomizations=false", fn.READY_TRUE),
    ],
)
def test_health_checks_run_unless_their_gate_is_off(serve, gates, ready):
    call = connect(serve("--insecure", "--feature-gates", gates))
    assert call(checking("false")).desired.resources["it"].ready == ready


def test_an_unknown_gate_is_refused(binary):
    command = [binary, "--feature-gates=CELHealthChecks=true"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ran.returncode == 2
    assert 'did you mean "CELHealthcheckCustomizations"?' in ran.stderr
