"""The manual: its commands give the output that it shows, and its links lead somewhere.

Two programs are not run. `make` has already built the binary under test, so only its targets are looked up.
`kubectl` would need a cluster with Crossplane, so the manifests that it is given are parsed and compared with
each other instead. The static binary is a small stand-in; test_package_image.py packages the real one.
"""

import os
import re
import shlex
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.e2e.test_package_command import STAND_IN

PROJECT = Path(__file__).parents[2]
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# Folders that tools fill, and that hold nothing of the project's.
GENERATED = {".git", ".venv", ".mypy_cache", ".ruff_cache", "__pycache__", "node_modules", "target"}

PRELUDE = """
set -eo pipefail
make() { echo "$*" >> make.log; }
kubectl() { echo "$*" >> kubectl.log; }
"""


@dataclass
class Command:
    text: str
    # What the page says that it prints, or None if the page does not say.
    shown: str | None = None


def commands_of(page):
    """Each `sh` block as one command, and each `$` line of a `console` block with the lines below it."""
    commands = []
    for language, block in CODE_BLOCK.findall(page):
        if language == "sh":
            commands.append(Command(block))
        elif language == "console":
            for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                text, _, shown = part.partition("\n")
                commands.append(Command(text, shown))
    return commands


def matches(shown, printed):
    """Whether the texts are the same, where a line of `...` stands for one or more lines."""
    lines = [r"(?:.*\n)+" if line == "..." else re.escape(line + "\n") for line in shown.splitlines()]
    return re.fullmatch("".join(lines), printed) is not None


def follow(commands, clone):
    """Runs the commands in one shell, as a reader does, and compares what they print with the page."""
    script = PRELUDE
    for number, command in enumerate(commands):
        group = f"{{\n{command.text}\n}} > printed-{number} 2>&1"
        if command.shown and command.shown.startswith("error:"):
            script += f'status=0; {group} || status=$?; test "$status" = 1\n'
        else:
            script += f"{group}\n"
    ended = subprocess.run(["bash", "-c", script], cwd=clone, stdin=subprocess.DEVNULL, check=False)

    for number, command in enumerate(commands):
        printed = (clone / f"printed-{number}").read_text()
        report = f"{command.text}\nprinted:\n{printed}"
        if not (clone / f"printed-{number + 1}").exists():
            assert ended.returncode == 0, f"wrong exit status: {report}"
        assert command.shown is None or matches(command.shown, printed), report
    assert set((clone / "make.log").read_text().split()) <= make_targets()


def make_targets():
    return set(re.findall(r"^([a-z][\w-]*):", (PROJECT / "Makefile").read_text(), re.MULTILINE))


def applied_with_kubectl(clone):
    """The objects that the reader's `kubectl apply` commands name, by kind."""
    objects = {}
    for line in (clone / "kubectl.log").read_text().splitlines():
        for flag, name in re.findall(r" (-f|-k) (\S+)", line):
            path = clone / name
            text = path.read_text() if flag == "-f" else subprocess.check_output(["kustomize", "build", path])
            objects |= {body["kind"]: body for body in yaml.safe_load_all(text)}
    return objects


@pytest.fixture
def clone(binary, tmp_path):
    """The parts of a clone that the pages use, as `make build` leaves them."""
    for folder in ["deploy", "examples/hello"]:
        shutil.copytree(PROJECT / folder, tmp_path / folder)
    (tmp_path / "target/release").mkdir(parents=True)
    (tmp_path / "target/release/bulkhead").symlink_to(binary)
    return tmp_path


def test_the_readme_shows_the_examples_step_and_its_output(clone):
    first_screen = (PROJECT / "README.md").read_text().split("\n## ")[0]
    [step] = [block for language, block in CODE_BLOCK.findall(first_screen) if language == "yaml"]
    composition = yaml.safe_load((clone / "examples/hello/composition.yaml").read_text())
    assert yaml.safe_load(step) == composition["spec"]["pipeline"]

    commands = commands_of(first_screen)
    assert "kind: Bucket" in commands[-1].shown
    follow(commands, clone)


def test_the_tutorial_renders_checks_and_publishes(clone, registry):
    static = clone / "target/static/bulkhead"
    static.parent.mkdir()
    subprocess.run(["cc", "-xc", "-", "-static", "-o", static], input=STAND_IN, text=True, check=True)
    page = (PROJECT / "docs/start/tutorial.md").read_text()
    follow(commands_of(page.replace("registry.example.org", registry.host)), clone)

    applied = applied_with_kubectl(clone)
    function = applied["Function"]
    tag = f"{registry.host}/platform/function-bulkhead:v0.1.0"
    digest = subprocess.run(["crane", "digest", tag], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert function["spec"]["package"] == f"{tag}@{digest.strip()}"
    runtime_config = applied["DeploymentRuntimeConfig"]
    assert function["spec"]["runtimeConfigRef"]["name"] == runtime_config["metadata"]["name"]

    composition = applied["Composition"]["spec"]
    assert {step["functionRef"]["name"] for step in composition["pipeline"]} == {function["metadata"]["name"]}
    xrd = applied["CompositeResourceDefinition"]["spec"]
    [version] = xrd["versions"]
    defined = {"apiVersion": f"{xrd['group']}/{version['name']}", "kind": xrd["names"]["kind"]}
    assert composition["compositeTypeRef"] == defined
    assert applied[defined["kind"]]["apiVersion"] == defined["apiVersion"]

    calls = [shlex.split(line) for line in (clone / "kubectl.log").read_text().splitlines()]
    awaited = {call[2].split("/")[1] for call in calls if call[0] == "wait"}
    assert awaited <= {body["metadata"]["name"] for body in applied.values()}


def project_files():
    for folder, subfolders, names in os.walk(PROJECT):
        subfolders[:] = [name for name in subfolders if name not in GENERATED]
        yield from (Path(folder, name) for name in names)


def pages():
    return [file for file in project_files() if file.suffix == ".md"]


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page):
    """The anchors that GitHub makes of a page's headings. A repeated one gets a number."""
    found = set()
    for heading in re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE):
        anchor = plain = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{plain}-{repeats}"
        found.add(anchor)
    return found


def relative_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if not re.match(r"[a-z]+:", link)]


def resolves(link, start):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    if anchor:
        return target.is_file() and anchor in anchors(target)
    return target.exists()


def test_every_link_and_anchor_resolves():
    links = [(page, link) for page in pages() for link in relative_links(page)]
    assert (PROJECT / "README.md", "docs/start/tutorial.md") in links
    assert [f"{page.relative_to(PROJECT)}: {link}" for page, link in links if not resolves(link, page)] == []


def test_every_page_that_a_file_names_exists():
    """Comments, messages and manifests name a page by its path from the top of the project."""
    named = [
        (file, path)
        for file in project_files()
        for path in re.findall(r"(?<![\w/.-])docs/[a-z/-]+\.md(?:#[\w-]+)?", file.read_text(errors="replace"))
    ]
    assert (PROJECT / "examples/policy/policy.yaml", "docs/guides/policy.md") in named
    top = PROJECT / "README.md"
    assert [f"{file.relative_to(PROJECT)}: {path}" for file, path in named if not resolves(path, top)] == []


def test_the_index_leads_to_every_page():
    index = PROJECT / "docs/README.md"
    listed = {index, *(index.parent / link for link in relative_links(index))}
    assert [page for page in index.parent.rglob("*.md") if listed.isdisjoint([page, page.parent])] == []


def test_every_built_in_guest_has_a_page():
    rows = tomllib.loads((PROJECT / "host/guests.toml").read_text())["guest"]
    assert {row["name"] for row in rows} == {page.stem for page in (PROJECT / "docs/functions").iterdir()}


def test_every_make_target_that_a_page_names_exists():
    named = set()
    for page in pages():
        named.update(re.findall(r"`make ([a-z][\w-]*)", prose(page)))
        for command in commands_of(page.read_text()):
            named.update(re.findall(r"^make ([a-z][\w-]*)", command.text, re.MULTILINE))
    assert "build" in named
    assert named - make_targets() == set()
