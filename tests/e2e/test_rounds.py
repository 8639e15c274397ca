"""The comparison with Crossplane's recorded rounds tells one failure from another."""

import json

import pytest

from tests.conformance import rounds

XR_TYPE = {"apiVersion": "example.org/v1", "kind": "App"}


def kcl_step(name, source):
    given = {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": source}}
    return {"step": name, "functionRef": {"name": "function-kcl"}, "input": given}


@pytest.fixture
def differences(binary, tmp_path):
    """Compares a Composition, whose second step has this source, with a round that had this result."""

    def compare(source, result):
        pipeline = [kcl_step("first", "items = []"), kcl_step("second", source)]
        composition = {"kind": "Composition", "spec": {"compositeTypeRef": XR_TYPE, "pipeline": pipeline}}
        round_ = {"xr": XR_TYPE | {"metadata": {"name": "shop"}}, "observed": [], "result": result}
        (tmp_path / "composition.yaml").write_text(json.dumps(composition))
        (tmp_path / "rounds.json").write_text(json.dumps([round_]))
        [found] = rounds.compare(binary, tmp_path)
        return found

    return compare


def fatal_in(step):
    return {"error": f'cannot compose resources: pipeline step "{step}" returned a fatal result: no'}


def test_only_the_same_failure_of_the_same_step_matches(differences):
    assert differences("assert False", fatal_in("second")) == []
    assert differences("assert False", fatal_in("first"))
    assert differences("assert False", {"error": 'cannot run Composition pipeline step "second": no'})
    assert differences("assert False", {"error": "no step is named"})
    assert differences("assert False", {"xr": {}})
    assert differences("items = []", fatal_in("second"))


def test_a_guest_that_hits_a_limit_matches_no_recorded_failure(differences):
    [found] = differences(
        "_s = 'x' * 1000000\nitems = [_s + str(a) for a in range(9999)]", fatal_in("second")
    )
    assert "did not get to say what is wrong" in found


def test_a_composition_is_left_out_only_if_it_is_listed():
    assert list(rounds.faults("unlisted", [], set()))
    for name in rounds.LEFT_OUT:
        assert not list(rounds.faults(name, [], set()))
        assert list(rounds.faults(name, [[]], set()))


def test_a_round_differs_if_and_only_if_it_is_listed_as_corrected():
    listed = {"app/round-1"}
    assert list(rounds.faults("app", [["a difference"]], set()))
    assert not list(rounds.faults("app", [["a difference"]], listed))
    assert list(rounds.faults("app", [[]], listed))
