import json
import os
import subprocess

import pytest

from tests.e2e.client import connect, fatal, request


def program(source):
    xr = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop"}}
    return request(
        observed={"composite": {"resource": xr}}, input={"kind": "KCLInput", "spec": {"source": source}}
    )


def showing(expression):
    return f"items = [{{value = {expression}, metadata.name = 'out'}}]"


def shown(response):
    assert not response.results
    return response.desired.resources["out"].resource["value"]


def test_a_program_that_cannot_end_well_costs_one_fatal_result(serve):
    call = connect(serve("--insecure", "--timeout=1h"))
    for source, words in [
        ("f = lambda x { f(x) }\nitems = f(1)", ["check that a recursion ends", "prog.k:1:"]),
        ("schema A:\n    a: any = A {}\nitems = [A {}]", ["check that a recursion ends"]),
        ("import runtime\nf = lambda { runtime.catch(f) }\nitems = f()", ["check that a recursion ends"]),
        ('items = ["x" * 40000000000]', ["line 1, column 10", "limit"]),
        ("items = [[{a = 1}]]", ["items[0] is a list"]),
        ("_r = range(9999)\nitems = [a for a in _r for b in _r for c in _r if c < 0]", ["--fuel"]),
        ("_s = 'x' * 1000000\nitems = [_s + str(a) for a in range(9999)]", ["--memory-limit"]),
        ("items = " + "[" * 100_000 + "]" * 100_000, ["nested too deeply"]),
    ]:
        response = call(program(source))
        assert len(response.results) == 1
        assert all(word in fatal(response) for word in words), fatal(response)
        assert shown(call(program(showing("option('params').oxr.metadata.name")))) == "shop"


def test_memory_follows_what_is_live_up_to_the_default_limit(serve):
    call = connect(serve("--insecure", "--timeout=1h"))
    lines = "['user-${i} ' + 'k' * 100 + '\\n' for i in range(2000)]"
    for expression, length in [
        (f"reduce(lambda text, line {{ text + line }}, {lines}, '')", 220_890),
        ("reduce(lambda made, i { made | {'r${i}' = i} }, range(2500), {})", 2500),
        ("[i * j for i in range(1000) for j in range(1000)]", 1_000_000),
        ("''.join(['k' * 1000000] * 220)", 220_000_000),
        ("str(['k' * 1000000] * 180)", 180_000_360),
    ]:
        assert shown(call(program(showing(f"len({expression})")))) == length


def test_reading_the_request_in_a_loop_keeps_no_copies(serve):
    call = connect(serve("--insecure", "--timeout=1h", "--memory-limit=32Mi"))
    # Each round decodes a copy of 16 kB or more, and the stack leaves less than 16 MiB for them all.
    count = "count = lambda {\n    xr = option('params').oxr\n    len(xr.spec.numbers)\n}\n"
    asked = program(count + showing("sum([count() for i in range(2000)])"))
    asked.observed.composite.resource.update({"spec": {"numbers": list(range(1000))}})
    assert shown(call(asked)) == 2_000_000


def test_the_operator_gives_the_default_source_the_variables_and_the_files(serve, tmp_path):
    (tmp_path / "main.k").write_text(showing("'from a file'"))
    default = showing("[option('env').LISTED, option('env').UNLISTED or 'hidden']")
    env = {**os.environ, "FUNCTION_KCL_DEFAULT_SOURCE": default, "LISTED": "shown", "UNLISTED": "x"}
    call = connect(serve("--insecure", "--guest-env=LISTED", "--source-dir", tmp_path, env=env))
    assert list(shown(call(program("")))) == ["shown", "hidden"]
    assert shown(call(program("./main.k"))) == shown(call(program(str(tmp_path)))) == "from a file"
    assert "--source-dir" in fatal(call(program(str(tmp_path.parent))))


@pytest.fixture
def kcl(binary, tmp_path):
    """Writes files, and runs the command in the folder `app` beside them."""

    def kcl(files, *arguments):
        (tmp_path / "app").mkdir(exist_ok=True)
        for name, text in files.items():
            path = tmp_path / "app" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        command = [binary, "kcl", "run", *arguments]
        return subprocess.run(command, cwd=tmp_path / "app", capture_output=True, text=True, check=False)

    return kcl


def printed(ran):
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "b: null\na:\n  x: 1\n"),
        (["-D", "b=[1,2]", "-k"], "a:\n  x: 1\nb:\n- 1\n- 2\n"),
        (["-n", "-H"], "a:\n  x: 1\n  _z: 2\n"),
        (["-S", "a.x", "-O", "a.x=5"], "5\n"),
    ],
)
def test_flags(kcl, flags, expected):
    assert printed(kcl({"main.k": "b = option('b')\na = {x = 1, _z = 2}"}, "main.k", *flags)) == expected


def test_json(kcl):
    assert json.loads(printed(kcl({"main.k": "a = ['010']"}, "--format", "json"))) == {"a": ["010"]}


def test_settings_external_packages_and_a_module_above(kcl):
    files = {
        "../kcl.mod": "",
        "../base/base.k": "a = 1",
        "../vendor/lib/lib.k": "b = 2",
        "src/main.k": "import base\nimport lib\nall_three = [base.a, lib.b, option('c')]",
        "kcl.yaml": "kcl_cli_configs: {files: [src/main.k]}\nkcl_options: [{key: c, value: 0}]",
    }
    ran = kcl(files, "-Y", "kcl.yaml", "-E", "lib=../vendor/lib", "-D", "c=3")
    assert printed(ran) == "all_three:\n- 1\n- 2\n- 3\n"


def test_an_error_goes_to_standard_error_after_what_was_printed(kcl):
    ran = kcl({"main.k": "print('before', end='')\na = 2147483647\nb = a + 1"}, "main.k", "-r")
    assert (ran.returncode, ran.stdout) == (1, "before")
    assert "--> main.k:3:" in ran.stderr
    assert "cannot read missing.k" in kcl({}, "missing.k").stderr


def test_a_long_line_is_printed_whole(kcl):
    assert printed(kcl({"main.k": "print('a€' * 5000)\nb = 1"})) == "a€" * 5000 + "\nb: 1\n"


def test_a_program_reads_only_the_directories_that_it_is_given(kcl):
    files = {"main.k": "import file\na = file.read('../data.txt')", "../data.txt": "text"}
    assert "--source-dir" in kcl(files).stderr
    assert printed(kcl(files, "--source-dir", "..")) == "a: text\n"


def test_a_module_reaches_its_path_dependencies_and_links_but_nothing_beside_them(kcl, tmp_path):
    files = {
        "kcl.mod": "[dependencies]\nlib = { path = '../lib' }\nmodels = { path = './model' }",
        "main.k": "import lib\nimport models\nall_three = [lib.a, models.b, c]",
        "../lib/kcl.mod": "[dependencies]\nbase = { path = '../base' }",
        "../lib/lib.k": "import base\na = base.a",
        "../base/base.k": "a = 1",
        "../generated/models.k": "b = 2",
        "../common.k": "c = 3",
        "../secret.txt": "hidden",
        "_peek.k": "import file\na = file.read('model/../../secret.txt')",
    }
    (tmp_path / "app").mkdir()
    (tmp_path / "app/model").symlink_to("../generated")
    (tmp_path / "app/common.k").symlink_to(tmp_path / "common.k")
    assert printed(kcl(files)) == "c: 3\nall_three:\n- 1\n- 2\n- 3\n"
    refused = kcl({}, "_peek.k")
    assert refused.returncode == 1
    assert "hidden" not in refused.stdout


def test_the_working_directory_s_settings_file_applies(kcl):
    files = {"main.k": "a = option('a')", "kcl.yaml": "kcl_options: [{key: a, value: 1}]"}
    assert printed(kcl(files)) == printed(kcl({}, "main.k")) == "a: 1\n"
