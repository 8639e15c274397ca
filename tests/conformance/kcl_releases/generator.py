"""Makes seeded KCL programs that are dense in mutation.

A third are tidy: a variable is read only after its last assignment. A third read and assign in any order,
and a third do so inside a lambda. Numbers are seldom repeated, so a value shows where it came from.

Official KCL's checker refuses some well-typed programs that Bulkhead runs. The generator writes no dict in a
condition, and hides in a call of `same` the type of a config that has `key[0] = ...`, a loop variable in a
dotted key, or the spread of a conditional.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from tests.conformance.kcl_releases.program import Program

LAMBDAS = {
    "setKey": "lambda into, to {\n    into.b = to\n    into\n}",
    "setTyped": "lambda into: {str:}, to {\n    into.b = to\n    into\n}",
    "setCopy": "lambda into, to {\n    copy = into\n    copy.c = to\n    copy\n}",
    "addKey": "lambda into, to {\n    into |= {c = to}\n    into\n}",
    "setItem": "lambda into, to {\n    into[0] = to\n    into\n}",
    "addItem": "lambda into: [int], to {\n    into += [to]\n    into\n}",
    "bump": "lambda into {\n    into.a += 1000\n    None\n}",
    "same": "lambda it { it }",
}


class Kind(Enum):
    """What a name holds, by the letter that the name starts with."""

    NUMBER = "n"
    LIST = "l"  # [1]
    DICT = "d"  # {a = 1}
    NESTED = "m"  # {k = {a = 1}, v = [1]}
    ROWS = "r"  # [{a = 1}]
    PART = "p"  # An instance of Part or of Child.
    WHOLE = "w"  # An instance of Whole, which has a Part as its `spec`.


TYPES = {
    Kind.NUMBER: "int",
    Kind.LIST: "[int]",
    Kind.DICT: "{str:}",
    Kind.NESTED: "{str:}",
    Kind.ROWS: "[{str:}]",
    Kind.PART: "Part",
    Kind.WHOLE: "Whole",
}


def kind_of(name: str) -> Kind:
    return Kind(name.lstrip("_")[0])


@dataclass
class Scope:
    readable: list[str] = field(default_factory=list)
    writable: list[str] = field(default_factory=list)
    # The kinds of instance that may be made here without recursion.
    schemas: tuple[Kind, ...] = ()
    is_traced: bool = True


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.last_number = 0
        self.scope = Scope()
        self.lambdas: dict[str, str] = {}
        # Only these may come before a config. A name with a declared type would stand for that type.
        self.inferred: set[str] = set()
        self.attribute_types: dict[str, str] = {}
        self.has_child = False
        self.uses_yaml = False

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def fresh(self) -> str:
        self.last_number += 1
        return str(self.last_number)

    def key(self) -> str:
        return self.random.choice("abc")

    def call(self, name: str, *arguments: str) -> str:
        self.lambdas[name] = LAMBDAS[name]
        return f"{name}({', '.join(arguments)})"

    def read(self, kind: Kind) -> str | None:
        """A name of this kind, or a part of another name."""
        parts = {
            Kind.NUMBER: {Kind.LIST: "[0]", Kind.DICT: ".a", Kind.PART: ".n2"},
            Kind.LIST: {Kind.NESTED: ".v", Kind.PART: ".l1"},
            Kind.DICT: {Kind.NESTED: ".k", Kind.ROWS: "[0]", Kind.PART: ".d1"},
            Kind.PART: {Kind.WHOLE: ".spec"},
        }.get(kind, {}) | {kind: ""}
        found = [name + parts[kind_of(name)] for name in self.scope.readable if kind_of(name) in parts]
        return self.random.choice(found) if found else None

    def value(self, kind: Kind, depth: int = 2) -> str:
        if self.chance(0.45 if depth > 0 else 0.6) and (name := self.read(kind)):
            return name
        if depth > 0 and self.chance(0.06):
            return f"({self.value(kind, 0)} if {self.condition()} else {self.value(kind, 0)})"
        if depth > 0 and self.chance(0.03):
            return self.call("same", self.value(kind, 0))
        makers = {
            Kind.NUMBER: self.number,
            Kind.LIST: self.list_,
            Kind.DICT: self.dict_,
            Kind.NESTED: self.nested,
            Kind.ROWS: self.rows,
            Kind.PART: self.part,
            Kind.WHOLE: self.whole,
        }
        return makers[kind](depth - 1)

    def condition(self) -> str:
        if self.chance(0.6):
            return self.random.choice(["True", "True", "False"])
        return self.one_of(
            lambda: f"{self.value(Kind.NUMBER, 0)} % 2 == 0",
            lambda: f"len({self.value(Kind.LIST, 0)}) > 1",
            lambda: f'"b" in {self.read(Kind.DICT) or "[]"}',
        )

    def number(self, depth: int) -> str:
        if depth < 0 or self.chance(0.6):
            return self.fresh()
        return self.one_of(
            lambda: f"{self.value(Kind.NUMBER, depth)} + 100",
            lambda: f"len({self.value(Kind.LIST, depth)})",
            lambda: f"lambda {{ {self.value(Kind.NUMBER, 0)} }}()",
        )

    def list_(self, depth: int) -> str:
        if depth < 0 or self.chance(0.4):
            return f"[{self.fresh()}]"
        inner = self.value(Kind.LIST, depth)
        return self.one_of(
            lambda: f"[{self.value(Kind.NUMBER, depth)}]",
            lambda: f"{inner} + [{self.fresh()}]",
            lambda: f"{inner}[:]",
            lambda: f"[*{inner}, {self.fresh()}]",
            lambda: f"[{self.fresh()}, if {self.condition()}: {self.fresh()}]",
            lambda: f"[i + 100 for i in {inner}]",
            lambda: self.call(self.random.choice(["setItem", "addItem"]), inner, self.fresh()),
        )

    def dict_(self, depth: int) -> str:
        if depth < 0 or self.chance(0.3):
            return f"{{a = {self.fresh()}}}"
        inner = self.value(Kind.DICT, depth)
        return self.one_of(
            lambda: f"{{a = {self.value(Kind.NUMBER, depth)}, b = {self.fresh()}}}",
            lambda: f"{{**{inner}, {self.key()} = {self.fresh()}}}",
            lambda: f"{{{self.key()} = {self.fresh()}, **{inner}}}",
            lambda: f"{inner} | {{{self.key()} = {self.fresh()}}}",
            lambda: f"{{{self.number_name()} = {self.fresh()}, a = {self.value(Kind.NUMBER, 0)}}}",
            lambda: f"{{a = {self.fresh()}, if {self.condition()}: {self.key()} = {self.fresh()}}}",
            lambda: f"{{**{inner}, b{self.random.choice([':', ' ='])} None}}",
            lambda: f"{{key{self.random.choice([':', ' ='])} it for key, it in {inner}}}",
            lambda: f'[{{a = {self.fresh()}, {self.loop_key()} = {self.fresh()}}} for key in ["b"]][0]',
            lambda: self.call(
                self.random.choice(["setKey", "setTyped", "setCopy", "addKey"]), inner, self.fresh()
            ),
        )

    def number_name(self) -> str:
        """A key that may hide a name from the entries after it."""
        names = [name for name in self.scope.readable if kind_of(name) == Kind.NUMBER]
        return self.random.choice(names or ["b"])

    def loop_key(self) -> str:
        return self.random.choice(["key", "key", '"key"', '"${key}"'])

    def edit(self, dict_key: str, list_key: str, depth: int) -> str:
        """An entry that changes the dict or the list that a config already has."""
        entry = self.one_of(
            lambda: f"{dict_key}.{self.key()} = {self.value(Kind.NUMBER, 0)}",
            lambda: f"{dict_key}: {{{self.key()} = {self.fresh()}}}",
            lambda: f"{dict_key}: {self.value(Kind.DICT, depth)}",
            lambda: f"{dict_key} = {self.value(Kind.DICT, depth)}",
            lambda: f"{dict_key}.b = Undefined",
            lambda: f"{list_key} += {self.inserted(list_key, depth)}",
            lambda: f"{list_key}[0] = {self.fresh()}",
            lambda: f"{list_key} = {self.value(Kind.LIST, depth)}",
        )
        return f"**{{{entry}}}" if self.chance(0.1) else entry

    def inserted(self, key: str, depth: int) -> str:
        items = self.value(Kind.LIST, depth)
        return f"⟦{items}⟧" if key.endswith("l1") else items

    def config(self, entries: list[str]) -> str:
        if entries and self.chance(0.15):
            entries[-1] = f"if {self.condition()}: {entries[-1]}"
        return f"{{{', '.join(entries)}}}"

    def nested(self, depth: int) -> str:
        def plain() -> str:
            return f"k = {self.value(Kind.DICT, depth)}, v = {self.value(Kind.LIST, depth)}"

        if depth < 0 or self.chance(0.25):
            return f"{{{plain()}}}"
        edit = self.edit("k", "v", 0)
        made = self.one_of(
            lambda: self.config([plain(), edit]),
            lambda: self.config([plain(), edit, self.edit("k", "v", 0)]),
            lambda: self.config([f"**{self.value(Kind.NESTED, depth)}", edit]),
            lambda: f"{self.value(Kind.NESTED, depth)} | {{{self.merged_edit()}}}",
            lambda: f'[{{{plain()}, k.key = {self.fresh()}}} for key in ["b", "c"]][0]',
            self.decoded,
        )
        confuses_checker = any(part in made for part in ("[0] =", "k.key", "**("))
        return self.call("same", made) if confuses_checker else made

    def merged_edit(self) -> str:
        """An edit that is a config of its own, where an index would have no list."""
        while "[0] =" in (edit := self.edit("k", "v", 0)):
            pass
        return edit

    def decoded(self) -> str:
        self.uses_yaml = True
        merged = self.random.choice(["*x", "{<<: *x}", "{<<: *x, b: 0}", "{<<: [*x]}"])
        return f'yaml.decode("k: &x {{a: {self.fresh()}}}\\nv: [{self.fresh()}]\\nj: {merged}")'

    def rows(self, depth: int) -> str:
        row = self.value(Kind.DICT, depth)
        if depth < 0 or self.chance(0.4):
            return f"[{row}]"
        return self.one_of(
            lambda: f"[{row}, {self.value(Kind.DICT, 0)}]",
            lambda: f"[*{self.value(Kind.ROWS, depth)}, {row}]",
            lambda: f"{self.value(Kind.ROWS, depth)} + [{row}]",
            lambda: f"[{row} for i in [1, 2]]",
            lambda: f"[{row}] * 2",
            lambda: f"{self.value(Kind.ROWS, depth)}[:]",
            lambda: f"(filter row in [{row}] {{ row }})",
            lambda: f"(map row in [{row}] {{ row }})",
            lambda: f"[{self.call('setKey', 'row', self.fresh())} for row in {self.value(Kind.ROWS, depth)}]",
            lambda: f"[row | {{c = {self.fresh()}}} for row in {self.value(Kind.ROWS, depth)}]",
            lambda: f"{self.value(Kind.ROWS, depth)} | [{{b = {self.fresh()}}}]",
        )

    def part_entries(self, prefix: str = "") -> list[str]:
        entries = [f"{prefix}n1 = {self.value(Kind.NUMBER, 0)}"] if self.chance(0.5) else []
        edits = self.random.choice([0, 1, 1, 2])
        if entries and not prefix and self.chance(0.15):
            entries.append("d1.c = n1")
        entries += [self.edit(f"{prefix}d1", f"{prefix}l1", 0) for _ in range(edits)]
        return [entry for entry in entries if "[0] =" not in entry]

    def part(self, depth: int) -> str:
        schema = "Child" if self.has_child and self.chance(0.5) else "Part"
        if Kind.WHOLE in self.scope.schemas and self.chance(0.1):
            schema = "Whole.spec"
        config = self.config(self.part_entries())
        if depth >= 0 and self.chance(0.3) and (name := self.read(Kind.PART)):
            return f"{name} {config}" if name in self.inferred and self.chance(0.5) else f"{name} | {config}"
        return f"{schema} {config}"

    def whole(self, depth: int) -> str:
        entries = self.one_of(
            lambda: "",
            lambda: f"spec = {self.value(Kind.PART, 0)}",
            lambda: f"spec: {self.value(Kind.PART, 0)}",
            lambda: f"spec = {self.value(Kind.PART, 0)}, spec.n1 = {self.fresh()}",
            lambda: f"spec = {self.config(self.part_entries())}",
            lambda: ", ".join(self.part_entries("spec.")),
        )
        if depth >= 0 and self.chance(0.2) and (name := self.read(Kind.WHOLE)):
            return f"{name} | {{{entries}}}"
        return f"Whole {{{entries}}}"

    def statement(self, target: str, operator: str, value: str) -> str:
        return f"{target} {operator} «{value}»" if self.scope.is_traced else f"{target} {operator} {value}"

    def definition(self, name: str) -> str:
        kind = kind_of(name)
        declared = (
            f": {TYPES[kind]}" if self.chance(0.9 if kind == Kind.PART and self.has_child else 0.15) else ""
        )
        value = self.value(kind)
        if not declared and value.startswith("Part "):
            self.inferred.add(name)
        return self.statement(name + declared, "=", value)

    def assignment(self, name: str) -> str:
        """A statement that changes a name, which it may read."""
        number, items, entries = Kind.NUMBER, Kind.LIST, Kind.DICT
        kind = kind_of(name)
        forms: dict[Kind, list[tuple[str, str, Kind | Callable[[], str]]]] = {
            Kind.NUMBER: [("", "+=", number)],
            Kind.LIST: [("", "+=", items), ("", "+=", items), ("[0]", "=", number), ("[0]", "+=", number)],
            Kind.DICT: [
                ("", "|=", entries),
                (".b", "=", number),
                ('["c"]', "=", number),
                (".a", "+=", number),
            ],
            Kind.NESTED: [
                ("", "|=", lambda: f"{{{self.merged_edit()}}}"),
                (".k", "=", entries),
                (".k", "|=", entries),
                (".k.b", "=", number),
                (".v", "+=", items),
                (".v[0]", "=", number),
            ],
            Kind.ROWS: [("", "+=", kind), ("[0]", "=", entries), ("[0].b", "=", number)],
            Kind.PART: [
                ("", "|=", lambda: f"{{n1 = {self.fresh()}}}"),
                (".n1", "=", number),
                (".d1.b", "=", number),
                (".l1", "+=", items),
            ],
            Kind.WHOLE: [(".spec.n1", "=", number), (".spec", "=", Kind.PART)],
        }
        path, operator, value = ("", "=", kind) if self.chance(0.3) else self.random.choice(forms[kind])
        self.scope.readable.append(name)
        text = self.value(value, 1) if isinstance(value, Kind) else value()
        self.scope.readable.pop()
        return self.statement(name + path, operator, text)

    def statements(self, count: int, depth: int = 2) -> list[str]:
        lines = []
        for _ in range(count):
            if depth > 0 and self.chance(0.3):
                lines += self.branches(depth - 1)
            elif self.chance(0.05) and (changed := self.read(Kind.DICT)):
                call = self.call("bump", changed)
                lines.append(f"«{call}»" if self.scope.is_traced else call)
            else:
                lines.append(self.assignment(self.random.choice(self.scope.writable)))
        return lines

    def branches(self, depth: int) -> list[str]:
        heads = [f"if {self.condition()}:"]
        heads += [f"elif {self.condition()}:"] if self.chance(0.2) else []
        heads += ["else:"] if self.chance(0.35) else []
        lines = []
        for head in heads:
            lines += [head, *indented(self.statements(self.random.choice([1, 1, 2]), depth))]
        return lines

    def attribute(self, name: str) -> str:
        types = {Kind.NUMBER: ["int"], Kind.LIST: ["[int]"], Kind.DICT: ["{str:}", "{str:int}", "any"]}
        declared = self.attribute_types.setdefault(name, self.random.choice(types[kind_of(name)]))
        operator = "|=" if name in self.scope.readable and name == "d1" and self.chance(0.5) else "="
        return self.statement(f"{name}: {declared}", operator, self.value(kind_of(name), 1))

    def part_schemas(self, variables: list[str]) -> list[str]:
        """Part, perhaps a mixin, and perhaps Child, which inherits from Part."""
        attributes = ["n1", "l1", "d1"]
        self.has_child = self.chance(0.4)
        has_mixin = self.chance(0.4)
        mixes_into = "Child" if self.has_child and self.chance(0.5) else "Part"

        def head(name: str) -> list[str]:
            return ["mixin [ExtraMixin]"] if has_mixin and mixes_into == name else []

        def tail(name: str) -> list[str]:
            return ["§mixin goes here"] if head(name) else []

        self.scope = Scope(list(variables), attributes)
        body = []
        if self.chance(0.25):
            hidden = self.random.choice(["_n9", "_l9", "_d9"])
            body.append(self.statement(hidden, "=", self.value(kind_of(hidden), 0)))
            self.scope.readable.append(hidden)
            self.scope.writable = [*attributes, hidden]
        for name in attributes:
            body.append(self.attribute(name))
            self.scope.readable.append(name)
        derived = self.random.choice(["n1 + 100", "len(l1)", "len(d1) + n1"])
        body.insert(self.random.choice([0, len(body), len(body)]), self.statement("n2: int", "=", derived))
        body += self.statements(self.random.choice([0, 0, 1, 2]), 1)
        lines = ["schema Part:", *indented([*head("Part"), "§new Part", *body, *tail("Part"), "§end"])]
        self.scope.writable = attributes
        self.scope.readable = [*variables, *attributes]
        if has_mixin:
            body = self.statements(self.random.choice([1, 2]), 1)
            body += [self.attribute("l2")] if self.chance(0.4) else []
            lines += ["protocol PartProtocol:", *indented(["n1: int", "l1: [int]", "d1: any"])]
            lines += ["mixin ExtraMixin for PartProtocol:", *indented(["§mixin", *body])]
        if self.has_child:
            body = [self.attribute(self.random.choice(["n1", "l1", "d1", "d2"]))]
            body += self.statements(self.random.choice([0, 1]), 1)
            lines += ["schema Child(Part):", *indented([*head("Child"), *body, *tail("Child")])]
        return lines

    def whole_schema(self, variables: list[str]) -> list[str]:
        self.scope = Scope(list(variables), schemas=(Kind.PART,))
        self.scope.readable.append("n1")
        body = [
            "§new Whole",
            self.statement("n1: int", "=", self.fresh()),
            self.statement("spec: Part", "=", self.value(Kind.PART, 0)),
            *([self.statement("spec.n1", "=", self.fresh())] if self.chance(0.15) else []),
            *(
                [self.statement("other: Part", "=", self.random.choice(["{}", "spec"]))]
                if self.chance(0.2)
                else []
            ),
            self.statement("n3: int", "=", "spec.n2"),
            "§end",
        ]
        return ["schema Whole:", *indented(body)]

    def tidy(self, names: list[str]) -> list[str]:
        lines = []
        waiting = list(names)
        while waiting:
            group = waiting[: self.random.choice([1, 2])]
            waiting = waiting[len(group) :]
            self.scope.writable = group
            lines += [self.definition(name) for name in group]
            lines += self.statements(self.random.choice([0, 1, 2, 3]))
            lines += [f"§sealed {name}" for name in group]
            self.scope.readable += group
        return lines

    def untidy(self, names: list[str], in_lambda: bool) -> list[str]:
        lines: list[str] = []
        for index, name in enumerate(names):
            first = len(lines)
            if not in_lambda and self.chance(0.1):
                kind = kind_of(self.random.choice(names[index:]))
                later = self.random.choice([name for name in names[index:] if kind_of(name) == kind])
                lines.append(self.statement(f"early{index}", "=", later))
            following = names[index + 1 :][:1] if not in_lambda and self.chance(0.2) else []
            self.scope.readable += following
            lines.append(self.definition(name))
            self.scope.readable = [known for known in self.scope.readable if known not in following]
            self.scope.readable.append(name)
            self.scope.writable.append(name)
            lines += self.statements(self.random.choice([0, 0, 1]))
            if not in_lambda and self.chance(0.15):
                lines.append(self.statement(f"seen{index}", "=", self.value(kind_of(name), 1)))
            if self.chance(0.15):
                lines[first:] = ["if True:", *indented(lines[first:])]
        return lines + self.statements(self.random.choice([1, 2]))

    def program(self) -> Program:
        style = self.random.choice(["tidy", "untidy", "lambda"])
        schemas = self.random.choice([(), (), (Kind.PART,), (Kind.PART, Kind.WHOLE)])
        plain = [Kind.NUMBER, Kind.LIST, Kind.LIST, Kind.DICT, Kind.DICT, Kind.NESTED, Kind.NESTED, Kind.ROWS]
        kinds = self.random.choices(plain, k=self.random.randint(2, 3 if schemas else 5))
        shared = len(kinds)
        kinds += [*schemas, *self.random.choices(schemas)] if schemas else []
        names = [f"_{kind.value}{index}" for index, kind in enumerate(kinds)]

        # The defaults read these, which a lambda's body therefore leaves outside.
        variables = names[:shared] if schemas else []
        lines = self.part_schemas(variables) if schemas else []
        lines += self.whole_schema(variables) if Kind.WHOLE in schemas else []

        self.scope = Scope(schemas=schemas)
        spec = "{" + ", ".join(f"{name[1:]}x = {name}" for name in names) + "}"
        if style == "tidy":
            lines += self.tidy(variables) + self.tidy(names[len(variables) :])
        elif style == "untidy":
            lines += self.untidy(names, in_lambda=False)
        else:
            lines += self.tidy(variables)
            self.scope = Scope(list(variables), schemas=schemas, is_traced=False)
            body = self.untidy(names[len(variables) :], in_lambda=True)
            lines += ["build = lambda {", *indented([*body, spec]), "}"]
            spec = "build()"
        if schemas and style != "lambda" and self.chance(0.25):
            lines += [f"unified: Part {self.config(self.part_entries())}" for _ in range(2)]
            spec = f"{spec[:-1]}, u = unified}}"
        lines.append(f'items = [{{apiVersion = "v1", kind = "Probe", metadata.name = "p", spec = {spec}}}]')

        head = ["import yaml"] if self.uses_yaml else []
        head += [f"{name} = {text}" for name, text in self.lambdas.items()]
        return Program("\n".join([*head, *lines, ""]))


def generate(seed: int) -> Program:
    return Generator(seed).program()
