"""A generated program, and the variants of it that show what a release did with it.

The generator leaves marks in the text:

    _a += «VALUE»      a statement whose runs are to be counted
    l1 += ⟦VALUE⟧      a config's insertion into a schema's list
    §new SCHEMA, §end  the start and the end of a schema's body
    §mixin             the start of the mixin's body
    §mixin goes here   the place in its host where that body runs
    §sealed NAME       no statement above has read this variable but its own, and none below assigns it
"""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass

VALUE = re.compile("«(.*?)»")
INSERTED = re.compile("⟦(.*?)⟧")
MARKED_LINE = re.compile(r"^ *§.*\n", re.MULTILINE)
STATEMENT = re.compile(r" *(?:(?P<name>\w+)(?P<path>[^ :]*)(?:: \S+)? (?P<operator>\S+) )?«(?P<value>.*)»")
MIXIN = re.compile(r"^mixin .*\n +§mixin\n((?: .*\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    name: str
    # Whether it assigns the name itself, and not a part of it.
    is_whole: bool
    builds_on_itself: bool
    in_schema: bool


@dataclass(frozen=True)
class Program:
    marked: str

    @property
    def source(self) -> str:
        return VALUE.sub(r"\1", INSERTED.sub(r"\1", MARKED_LINE.sub("", self.marked)))

    @property
    def traced(self) -> str:
        """The same program, which also prints each mark that it comes to. A statement prints its number."""
        numbers = itertools.count()
        text = VALUE.sub(lambda value: f'print("{next(numbers)}") or ({value[1]})', self.marked)
        text = INSERTED.sub(r'print("insert") or (\1)', text)
        # Checks run when the instance is complete, so also after a child's statements.
        text = text.replace("§end", 'check:\n        print("end") or True')
        return re.sub("§(.*)", r'print("\1")', text)

    @property
    def statements(self) -> list[Statement]:
        """The marked statements, by their numbers."""
        statements = []
        in_schema = False
        for line in self.marked.splitlines():
            if not line.startswith(" "):
                in_schema = line.startswith(("schema ", "mixin "))
            if parts := STATEMENT.fullmatch(line):
                name = parts["name"] or ""
                is_whole = bool(name) and not parts["path"]
                reads_name = re.search(rf"(?<![\w.]){name}\b(?! =| \+=|:)", parts["value"]) is not None
                builds_on_itself = not is_whole or parts["operator"] != "=" or reads_name
                statements.append(Statement(name, is_whole, builds_on_itself, in_schema))
        return statements

    def with_mixin_inlined(self) -> "Program":
        """The same program with no mixin: its statements are at the end of its host."""
        mixin = MIXIN.search(self.marked)
        if mixin is None:
            return self
        text = MIXIN.sub("", self.marked).replace("    mixin [ExtraMixin]\n", "")
        return Program(text.replace("    §mixin goes here\n", mixin[1]))

    def with_variables_sealed(self) -> "Program":
        """The same program, in which each tidy variable has a last assignment that always runs.

        0.12.3 runs assignments again at the first read, unless the last one has run and is of the whole.
        """
        return Program(re.sub(r"§sealed (\w+)", r"\1 = «\1»", self.marked))

    def with_names_mentioned(self, numbers: Collection[int]) -> "Program":
        """The same program, in which these assignments mention their own variable, and never read it."""
        statements = enumerate(self.statements)

        def mention(value: re.Match[str]) -> str:
            number, statement = next(statements)
            return f"«({value[1]}) if True else {statement.name}»" if number in numbers else value[0]

        return Program(VALUE.sub(mention, self.marked))
