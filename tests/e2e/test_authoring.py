"""`bulkhead guest`, with each language's real tools, in folders outside the checkout."""

import json
import shutil
import subprocess
from pathlib import Path

import pydantic_core
import pytest
import typing_extensions
import yaml
from google.protobuf.json_format import MessageToDict

from tests.e2e import client
from tests.e2e.languages import in_languages
from tests.server import Server

# A first build installs the language's tools.
pytestmark = pytest.mark.timeout(1200)

TOURS = Path(__file__).parents[1] / "guests/tour"
CASES = yaml.safe_load((TOURS / "cases.yaml").read_text())
every_language = in_languages("language", "rust", "python", "js")
scripting_languages = in_languages("language", "python", "js")


class Project:
    def __init__(self, binary, folder, language):
        self.binary = binary
        self.folder = folder / "storage"
        subprocess.run([binary, "guest", "new", self.folder, "--lang", language], check=True)
        self.succeed("guest", "build")
        # Now, since the tests' own builds would make this one a real one.
        first = (self.folder / "dist/storage.wasm").stat()
        self.second_build = self.succeed("guest", "build")
        self.was_rewritten = (self.folder / "dist/storage.wasm").stat().st_ino != first.st_ino

    def run(self, *arguments):
        command = [self.binary, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def succeed(self, *arguments):
        ran = self.run(*arguments)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def render(self, *flags, replacing=("", "")):
        composition = (self.folder / "composition.yaml").read_text().replace(*replacing)
        (self.folder / "changed.yaml").write_text(composition)
        return self.run("render", "xr.yaml", "changed.yaml", "--timeout=10m", *flags)

    def build_variant(self, file, code, into):
        """Builds other code, with no schema, with the tools that the project has installed."""
        kept = [self.folder / name for name in [file, "input.schema.json", "dist/storage.wasm"]]
        contents = [path.read_bytes() for path in kept]
        try:
            kept[0].write_text(code)
            kept[1].unlink()
            self.succeed("guest", "build")
            shutil.copy(kept[2], into)
        finally:
            for path, content in zip(kept, contents, strict=True):
                path.write_bytes(content)


@pytest.fixture(scope="session")
def projects():
    return {}


@pytest.fixture
def project(projects, binary, tmp_path_factory, language):
    """What `new` and `build` make. All tests share one for each language."""
    if language not in projects:
        projects[language] = Project(binary, tmp_path_factory.mktemp("my guests"), language)
    return projects[language]


def composed_bucket(ran):
    assert ran.returncode == 0, ran.stderr
    _, bucket = yaml.safe_load_all(ran.stdout)
    return bucket["spec"]["forProvider"]


def quick_server(binary, guests, *flags):
    """It shares the compiled guest with `render`."""
    return Server(binary, "--insecure", "--timeout=10m", "--compiler=winch", f"--guest-dir={guests}", *flags)


BUCKET = {"region": "eu-west-1", "tags": {"team": "platform"}}


@every_language
def test_a_new_guest_renders_and_passes_its_own_cases(project):
    assert composed_bucket(project.render("--guest-dir=dist")) == BUCKET
    report = [line.split() for line in project.succeed("guest", "test", "--no-build").splitlines()]
    assert [line[:2] for line in report] == [["ok", "bucket-exists"], ["ok", "new"], ["ok", "no-region"]]
    assert all(int(line[2]) > 0 and line[3] == "fuel" for line in report)


@in_languages("language", "rust")
@pytest.mark.parametrize("command", ["guest test --no-build", "test"])
def test_the_cases_of_release_508c57a_pass_unchanged(project, tmp_path, command):
    old = shutil.copytree(Path(__file__).parent / "release-508c57a/storage", tmp_path / "storage")
    shutil.copytree(project.folder / "dist", old / "dist")
    report = [line.split()[:2] for line in project.succeed(*command.split(), old).splitlines()]
    assert report == [["ok", "bucket-exists"], ["ok", "new"], ["ok", "no-region"]]


@every_language
def test_a_new_guest_keeps_the_status_of_earlier_steps(binary, project):
    bucket = {"resource": {"status": {"atProvider": {"arn": "a"}}}}
    request = client.request(
        input=client.guest("storage.wasm", {}),
        observed={"composite": {"resource": {"spec": {"region": "a"}}}, "resources": {"bucket": bucket}},
        desired={"composite": {"resource": {"status": {"earlier": 1}}}},
    )
    with quick_server(binary, project.folder / "dist") as server:
        response = MessageToDict(client.connect(server)(request))
    assert response["desired"]["composite"]["resource"] == {"status": {"earlier": 1, "arn": "a"}}


@in_languages("language", "python")
def test_a_first_render_need_not_wait_for_cranelift(binary, project, tmp_path):
    request = client.request(input=client.guest("storage.wasm", {}))
    with quick_server(binary, project.folder / "dist", "--debug", f"--cache-dir={tmp_path}") as server:
        client.connect(server)(request)
        messages = [entry.get("message") for entry in server.log]
    assert "compiled" in messages
    assert "Winch cannot compile it" not in messages


@every_language
def test_an_unchanged_guest_is_left_as_it_is(project):
    assert project.second_build.startswith("dist/storage.wasm is up to date")
    assert not project.was_rewritten


@every_language
def test_a_guest_is_pushed_pulled_and_run(project, private_registry, tmp_path):
    flags = [*private_registry.flags, f"--docker-config={private_registry.docker_config}"]
    tagged = f"{private_registry.host}/team/storage:v1"
    assert project.run("guest", "push", tagged, *private_registry.flags).returncode == 1

    pinned = project.succeed("guest", "push", tagged, *flags).strip()
    assert pinned.endswith("@" + private_registry.oras("resolve", tagged).strip())
    project.succeed("guest", "pull", pinned, f"--output={tmp_path}/storage.wasm", *flags)
    assert (tmp_path / "storage.wasm").read_bytes() == (project.folder / "dist/storage.wasm").read_bytes()
    assert composed_bucket(project.render(f"--guest-dir={tmp_path}")) == BUCKET

    description = yaml.safe_load(project.succeed("guest", "inspect", pinned, *flags))
    assert "bulkhead:guest/runner@1.1.0" in description["exports"]
    assert description["inputSchema"] == json.loads((project.folder / "input.schema.json").read_text())


@every_language
def test_the_host_checks_the_input_against_the_guests_schema(project):
    misspelt = project.render("--guest-dir=dist", replacing=("tags:", "tag:"))
    assert 'input.spec.input.tag: unknown field "tag"; did you mean "tags"?' in misspelt.stderr
    mistyped = project.render("--guest-dir=dist", replacing=("platform", "7"))
    assert "input.spec.input.tags.team: expected string, not integer" in mistyped.stderr


@in_languages("language", "js")
def test_test_builds_and_shows_a_diff_until_it_is_updated(project):
    case = project.folder / "tests/elsewhere"
    shutil.copytree(project.folder / "tests/new", case)
    (case / "xr.yaml").write_text((project.folder / "xr.yaml").read_text().replace("eu-west-1", "us-east-2"))
    failed = project.run("guest", "test", "--case=elsewhere")
    assert failed.returncode == 1
    assert '~ spec.forProvider.region: "eu-west-1" -> "us-east-2"\n' in failed.stdout
    project.succeed("guest", "test", "--no-build", "--case=elsewhere", "--update")
    assert project.succeed("guest", "test", "--no-build", "--case=elsewhere").startswith("ok")
    shutil.rmtree(case)


@in_languages("language", "rust")
def test_a_panic_shows_its_message_and_a_backtrace(project, tmp_path):
    code = """use bulkhead_sdk::{Result, Step};
        #[inline(never)]
        fn first_of(names: &[String]) -> &str { &names[0] }
        fn compose(step: &Step) -> Result<()> { step.set_context("a", &first_of(&step.observed_names())) }
        bulkhead_sdk::export!(compose);"""
    project.build_variant("src/lib.rs", code, tmp_path)
    stderr = project.render(f"--guest-dir={tmp_path}").stderr
    assert "at guest::first_of\n" in stderr.partition("backtrace, innermost first:")[2]
    fatal = stderr.splitlines()[-1]
    assert "panicked at src/lib.rs:3:" in fatal
    assert fatal.endswith("index out of bounds: the len is 0 but the index is 0")


@in_languages("language", "js")
def test_typescript_and_npm_packages_build_and_each_change_counts(project, tmp_path):
    folder = tmp_path / "storage"
    shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns("node_modules"))
    (folder / "src/guest.js").unlink()
    manifest = json.loads((folder / "package.json").read_text())
    manifest["dependencies"] = {"ms": "2.1.3", "team": "file:../team"}
    files = {
        "storage/package.json": json.dumps(manifest),
        "team/package.json": json.dumps({"name": "team", "version": "1.0.0"}),
        "team/index.js": "module.exports = 'first';",
        "storage/src/zone.ts": "export enum Zone {\n  A = 'a',\n}\n\nexport function fail(): never {\n"
        "  throw new RangeError('no zone');\n}\n",
        "storage/src/guest.ts": """
            import ms from "ms";
            import team from "team";
            import type { Step } from "../sdk/index.js";
            import { fail, Zone } from "./zone.ts";
            export function compose(step: Step): void {
              const { tags } = step.input() as { tags: Record<string, string> };
              const forProvider = { zone: tags.team === "none" ? fail() : Zone.A, wait: ms("2s"), team };
              step.desired("bucket").setBody({ apiVersion: "v1", kind: "Bucket", spec: { forProvider } });
            }""",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def build():
        return project.run("guest", "build", folder)

    def render(**changes):
        return project.render(f"--guest-dir={folder}/dist", **changes)

    assert build().stderr == ""
    assert composed_bucket(render()) == {"zone": "a", "wait": 2000, "team": "first"}
    assert "RangeError: no zone (src/zone.ts, line 6)" in render(replacing=("platform", "none")).stderr
    assert "is up to date" in build().stdout

    (tmp_path / "team/index.js").write_text("module.exports = 'second';")
    assert build().stdout.startswith("Built")
    assert composed_bucket(render())["team"] == "second"
    (folder / "input.schema.json").write_text('{"required": ["size"]}')
    assert build().stdout.startswith("Built")
    assert "size" in render().stderr
    with (folder / "sdk/exports.js").open("a") as exports:
        exports.write('import "node:fs";')
    assert 'sdk/exports.js: cannot import "node:fs": a guest has no Node.js modules' in build().stderr


@in_languages("language", "python")
def test_a_native_dependency_is_named_in_one_line(project):
    (packages,) = project.folder.glob(".venv/lib/*/site-packages")
    shutil.copytree(Path(pydantic_core.__file__).parent, packages / "pydantic_core")
    shutil.copy(typing_extensions.__file__, packages)
    source = project.folder / "src/guest.py"
    code = source.read_text()
    try:
        source.write_text(f"{code}\nimport pydantic_core\n")
        (line,) = project.run("guest", "build").stderr.splitlines()
    finally:
        source.write_text(code)
        shutil.rmtree(packages / "pydantic_core")
    assert "cannot import pydantic_core: it needs native code (pydantic_core/_pydantic_core." in line


@pytest.fixture(scope="session")
def tours(tmp_path_factory):
    return tmp_path_factory.mktemp("tours")


@pytest.fixture
def tour(project, tours, language):
    """A folder with tests/guests/tour as storage.wasm."""
    folder = tours / language
    if not folder.exists():
        folder.mkdir()
        file = {"rust": "src/lib.rs", "python": "src/guest.py", "js": "src/guest.js"}[language]
        project.build_variant(file, (TOURS / f"tour{Path(file).suffix}").read_text(), folder)
    return folder


@every_language
def test_each_run_of_the_tour_gives_its_response(binary, tour):
    with quick_server(binary, tour, f"--source-dir={TOURS}/files") as server:
        call = client.connect(server)
        for case in CASES["runs"]:
            given = case["request"]
            meta = given.get("meta", {}) | {"tag": "tag"}
            request = given | {"meta": meta, "input": client.guest("storage.wasm", given["input"])}
            response = MessageToDict(call(client.request(**request)))
            if "fatal" in case:
                fatal = response["results"].pop()
                assert fatal["severity"] == "SEVERITY_FATAL", case["name"]
                assert case["fatal"] in fatal["message"].replace("input.spec.input", "input"), case["name"]
                if not response["results"]:
                    del response["results"]
            meta = {"tag": "tag", "ttl": case.get("ttl", "60s")}
            assert response == case.get("response", {}) | {"meta": meta}, case["name"]


def findings(project, tour, folder, *inputs):
    """What `validate` says of a pipeline of tours, as the step, severity, place and message of each."""
    composition = yaml.safe_load((project.folder / "composition.yaml").read_text())
    (step,) = composition["spec"]["pipeline"]
    composition["spec"]["pipeline"] = [
        step | {"step": f"step-{index}", "input": step["input"] | client.guest("storage.wasm", given)}
        for index, given in enumerate(inputs)
    ]
    (folder / "composition.yaml").write_text(yaml.safe_dump(composition))
    ran = project.run("validate", folder, f"--guest-dir={tour}", "--output=json", "--timeout=10m")
    return [
        (found["step"], found["severity"], found["field"].partition(".input.spec.")[2], found["message"])
        for found in json.loads(ran.stdout)["findings"]
    ]


@every_language
def test_each_check_of_the_tour_gives_its_findings(project, tour, tmp_path):
    for case in CASES["checks"]:
        found = {"error": [], "warning": []}
        for _, severity, place, message in findings(project, tour, tmp_path, case["input"]):
            found[severity].append(f"{place}: {message}" if place.startswith("input.") else message)
        assert found == {"error": case["errors"], "warning": case["warnings"]}


XRD = """
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: storages.example.org}
spec:
  group: example.org
  names: {kind: Storage, plural: storages}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: string, enum: [small, large]}
              zones: {type: array, items: {type: object, properties: {subnet-a: {type: string}}}}
          status: {type: object, properties: {subnet-a: {type: string}}}
"""


@every_language
def test_what_a_check_declares_is_weighed_against_the_xrd_and_earlier_steps(project, tour, tmp_path):
    (tmp_path / "xrd.yaml").write_text(XRD)
    found = findings(project, tour, tmp_path, {}, {"name": "subnet-a"}, {"name": "other"})
    expected = [
        ("step-1", "error", 'provides "subnet-a" in the context'),
        ("step-1", "warning", '"large" from the enum of spec.size'),
        ("step-2", "error", 'provides "other" in the context'),
        ("step-2", "error", "the XRD lacks spec.zones[*].other"),
        ("step-2", "error", "needed; earlier steps make only bucket, subnet-*"),
        ("step-2", "warning", '"large" from the enum of spec.size'),
        ("step-2", "warning", "the XRD lacks status.other"),
        ("step-2", "warning", "expected; earlier steps make only bucket, subnet-*"),
    ]
    assert len(found) == len(expected), found
    for step, severity, part in expected:
        assert any(each[:3] == (step, severity, "input.name") and part in each[3] for each in found), found

    alone = findings(project, tour, tmp_path, {"name": "subnet-a"})
    assert ("step-0", "warning", "input", "nothing to work on") in alone


@pytest.fixture
def mishap(project, tour):
    """Renders the tour with something to `do`, and gives standard error."""

    def render(action, *flags):
        settings = f"do: {action}\n            tags:"
        return project.render(f"--guest-dir={tour}", *flags, replacing=("tags:", settings)).stderr

    return render


@scripting_languages
def test_an_exception_shows_its_message_and_the_authors_own_lines(mishap, language):
    *trace, fatal = mishap("throw").splitlines()
    place, frames = {
        "python": ("KeyError: 'absent' (guest.py, line 10)", ["in innermost", 'values["absent"]']),
        "js": ("of undefined (src/guest.js, line 9)", ["at innermost (src/guest.js:9", "at compose"]),
    }[language]
    assert fatal.endswith(place)
    assert all(frame in "\n".join(trace) for frame in frames)


@scripting_languages
def test_refusals_and_limits_say_what_to_do(mishap):
    assert "TypeError: expected" in mishap("misname")
    assert "raise the limit with --fuel" in mishap("loop", "--fuel=50M")
    assert "raise the limit with --memory-limit" in mishap("refuse", "--memory-limit=1Mi")


@scripting_languages
def test_each_run_has_its_own_random_numbers(mishap):
    first, second = (float(mishap("gamble").removeprefix("[compose]")) for _ in range(2))
    assert first != second
