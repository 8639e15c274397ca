"""Says whether Bulkhead's answer to a program is a release's, and if not, whether the release is at fault."""

from collections.abc import Callable
from enum import Enum

from tests.conformance.kcl_releases.faults import faults_in
from tests.conformance.kcl_releases.official import Answer
from tests.conformance.kcl_releases.program import Program


class Verdict(Enum):
    SAME = "the same"
    BOTH_FAIL = "an error in both"
    DOUBLED = "the release ran a statement twice"
    REPAIRED = "the same as for an equivalent program, on which the release has no fault"
    CRASHED = "the release crashed"
    DIFFERENT = "DIFFERENT"


def judge(program: Program, ask: Callable[[str], Answer], is_ours: Callable[[str | None], bool]) -> Verdict:
    """`ask` gives the release's answer to a source, and `is_ours` says if Bulkhead gave that output."""
    answer = ask(program.source)
    output = answer.output
    if is_ours(output):
        return Verdict.BOTH_FAIL if output is None else Verdict.SAME

    if answer.has_crashed:
        return Verdict.CRASHED

    traced = ask(program.traced)
    if traced.output != output:
        # The trace is of some other run, and proves nothing.
        return Verdict.DIFFERENT
    faults = faults_in(program, traced.printed)

    # If an equivalent program avoids the fault, the release's answer to that is the right one.
    repaired = program.with_names_mentioned(faults.ignored)
    if faults.skipped_mixin:
        repaired = repaired.with_mixin_inlined()
    if any(not program.statements[number].in_schema for number in faults.doubled):
        repaired = repaired.with_variables_sealed()
    if repaired != program:
        verdict = judge(repaired, ask, is_ours)
        return Verdict.REPAIRED if verdict in (Verdict.SAME, Verdict.BOTH_FAIL) else verdict
    return Verdict.DOUBLED if faults.doubled or faults.doubled_insertion else Verdict.DIFFERENT
