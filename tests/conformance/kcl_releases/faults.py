"""Finds, in what a release printed for a traced program, the faults that Bulkhead corrects.

Bulkhead's own answer has no say here. docs/reference/corrections.md lists the faults.
"""

from dataclasses import dataclass, field

from tests.conformance.kcl_releases.program import Program


@dataclass
class Faults:
    # The numbers of the statements that ran twice, at the top or for one instance.
    doubled: set[int] = field(default_factory=set)
    # An instance applied its config's `+=` again, to a list that had been built from the first time.
    doubled_insertion: bool = False
    # A schema's body ran, and its mixin's did not.
    skipped_mixin: bool = False
    # The assignments that replace a variable after one that built on it. From 0.12.5 on, no read sees them.
    ignored: set[int] = field(default_factory=set)


def faults_in(program: Program, trace: list[str]) -> Faults:
    statements = program.statements
    faults = Faults()
    # What has run at the top, and then for each instance that is being made.
    runs: list[set[int]] = [set()]
    # For each variable, the first statement that built on it.
    built_on: dict[str, int] = {}
    has_inserted = False
    for line in trace:
        if line.startswith("new "):
            runs.append(set())
        elif line == "end":
            runs.pop()
        elif line == "insert":
            has_inserted = True
        elif line.isdigit():
            number = int(line)
            statement = statements[number]
            ran = runs[-1] if statement.in_schema else runs[0]
            if number in ran:
                faults.doubled.add(number)
            ran.add(number)
            if statement.in_schema:
                faults.doubled_insertion |= (
                    has_inserted and statement.name == "l1" and statement.builds_on_itself
                )
            elif statement.is_whole and statement.builds_on_itself:
                built_on.setdefault(statement.name, number)
            elif statement.is_whole and built_on.get(statement.name, number) < number:
                faults.ignored.add(number)
    faults.skipped_mixin = trace.count("mixin goes here") > trace.count("mixin")
    return faults
