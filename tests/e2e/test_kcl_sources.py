import base64
import hashlib
import io
import json
import os
import subprocess
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bench.calling import resident_megabytes
from tests.e2e.certificates import Identity
from tests.e2e.client import MIRROR, connect, fatal, guest, request
from tests.e2e.test_kcl import showing, shown
from tests.e2e.waiting import eventually
from tests.git_server import GitServer
from tests.registry import PASSWORD, USERNAME

XR = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop"}}
INSECURE = {"annotations": {"krm.kcl.dev/allow-insecure-source": "true"}}
TAR = "application/vnd.oci.image.layer.v1.tar"


@pytest.fixture
def private_git(tmp_path_factory):
    tls = tmp_path_factory.mktemp("tls")
    Identity().write_server_files(tls)
    with GitServer(tmp_path_factory.mktemp("git"), tls) as server:
        yield server


def step(source, login=None, metadata=None, **spec):
    given = {"kind": "KCLInput", "metadata": metadata, "spec": {"source": source, **spec}}
    return request(observed={"composite": {"resource": XR}}, input=given, credentials=secret(login))


def secret(login):
    data = {key: base64.b64encode(value.encode()).decode() for key, value in (login or {}).items()}
    return {"kcl-registry": {"credentialData": {"data": data}}} if login else {}


def login(url=None, password=PASSWORD):
    return {"username": USERNAME, "password": password} | ({"url": url} if url else {})


def saying(word):
    return {"main.k": showing(repr(word))}


def importing(name):
    return f"import {name}\n{showing(f'{name}.found')}"


def archive(files, mode="w:gz"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def push(registry, name, files, mode="w:gz"):
    file = registry.folder / "module.tar"
    file.write_bytes(archive(files, mode))
    layer_type = f"{TAR}+gzip" if mode == "w:gz" else TAR
    return registry.push(name, file, layer_type, "application/vnd.oci.empty.v1+json")


def test_a_module_is_pulled_by_tag_by_digest_or_at_its_highest_version(serve, registry):
    digest = push(registry, "team/app:1.9.0", saying("old"), mode="w")
    push(registry, "team/app:1.10.0", saying("new"))
    call, app = connect(serve("--insecure", *registry.flags)), f"oci://{registry.host}/team/app"
    for version in [":1.9.0", "?tag=1.9.0", f"@{digest}"]:
        assert shown(call(step(app + version))) == "old"
    assert shown(call(step(app))) == "new"

    assert f"cannot fetch the source: {app}:2.0.0" in fatal(call(step(f"{app}:2.0.0")))
    push(registry, "team/app:2.0.0", saying("newest"))
    assert shown(call(step(f"{app}:2.0.0"))) == "newest"


@pytest.mark.parametrize(
    ("version_2", "filters"), [(True, True), (True, False), (False, True), (False, False)]
)
def test_git_gives_a_branch_a_tag_or_any_commit(serve, git, version_2, filters):
    git.speaks_version_2 = version_2
    # Files that are much alike travel as deltas.
    lines = "".join(f"_v{n} = {n}\n" for n in range(300))
    alike = {f"lib/v{n}.k": f"{lines}found = {n}" for n in range(20)}
    first = git.commit("app", saying("first") | alike | {"a/b/main.k": showing("'below'")})
    git.git("app", "config", "uploadpack.allowFilter", str(filters))
    git.commit("app", saying("tagged"))
    git.git("app", "tag", "--annotate", "--message=release", "v1+a")
    git.git("app", "branch", "release/1")
    git.commit("app", saying("last"))
    git.moved["/renamed"] = "/app"

    call, app = connect(serve("--insecure", *git.flags)), f"git::{git.url}/app"
    for source, word in [
        (app, "last"),
        (f"{app}?ref=v1%2Ba", "tagged"),
        (f"{app}?ref=release/1", "tagged"),
        (f"{app}?ref={first}", "first"),
        (f"{app}?ref={first[:7]}", "first"),
        (f"{app}//a/b?ref=main", "below"),
        (f"git::{git.url}/renamed", "last"),
    ]:
        assert shown(call(step(source))) == word, source
    program = "".join(f"import m.lib.v{n}\n" for n in range(20))
    program += showing("[" + ", ".join(f"v{n}.found" for n in range(20)) + "]")
    assert list(shown(call(step(program, dependencies=f'm = {{ git = "{git.url}/app" }}')))) == list(
        range(20)
    )

    for source, words in [
        (f"{app}?ref=nothing", "no such branch or tag"),
        (f"{app}?ref=0000000", "no such branch, tag or commit"),
        (f"{app}?ref={'1' * 40}", "1" * 40),
        (f"{app}//nothing", 'no file or folder "nothing"'),
        (f"git::{git.url}/nothing", "HTTP 404"),
    ]:
        assert words in fatal(call(step(source)))


def test_a_url_gives_a_file_or_an_archive(serve, git):
    call = connect(serve("--insecure", "--pull-limit=100KB", *git.flags))
    program = showing("'file'").encode()
    url = git.publish("main.k", program)
    assert shown(call(step(f"{url}?checksum=sha256:{hashlib.sha256(program).hexdigest()}"))) == "file"
    assert "its checksum is" in fatal(call(step(f"{url}?checksum=sha256:{'0' * 64}")))

    url = git.publish("app.tar.gz", archive({"app-1/main.k": importing("lib"), "app-1/lib.k": "found = 1"}))
    assert shown(call(step(f"{url}//app-1"))) == 1
    assert "leads out of it" in fatal(call(step(git.publish("out.tgz", archive({"../main.k": ""})))))
    assert "--pull-limit" in fatal(call(step(git.publish("large.k", b"#" * 200_000))))


def test_a_submodule_is_an_error_where_the_step_uses_it(serve, git):
    commit = git.commit("app", saying("top") | {"plain/main.k": showing("'plain'"), "lib/a.k": "found = 1"})
    git.git("app", "update-index", "--add", "--cacheinfo", f"160000,{commit},vendored")
    git.git("app", "commit", "--quiet", "--message=submodule")
    call = connect(serve("--insecure", *git.flags))
    app = f"git::{git.url}/app"
    dependencies = f'm = {{ git = "{git.url}/app" }}'
    assert shown(call(step(f"{app}//plain"))) == "plain"
    assert shown(call(step(f"import m.lib\n{showing('lib.found')}", dependencies=dependencies))) == 1
    for asked in step(app), step(f"{app}//vendored"), step("import m.vendored", dependencies=dependencies):
        assert '"vendored" is a git submodule' in fatal(call(asked))


def test_an_old_password_is_tried_seldom_and_the_new_one_at_once(serve, private_git):
    private_git.commit("app", saying("private"))
    call = connect(serve("--insecure", *private_git.flags))
    source = f"git::https://copier@{private_git.host}/app"
    began = time.monotonic()
    for _ in range(20):
        assert "check the credentials" in fatal(call(step(source, login(password="old"))))
    assert private_git.logins.count(f"{USERNAME}:old") <= 1 + (time.monotonic() - began) / 5
    assert shown(call(step(source, login()))) == "private"


def test_an_archive_unpacks_only_within_the_memory_budget(serve, git):
    server = serve("--insecure", "--memory-budget=256Mi", "--timeout=10m", *git.flags)
    files = {"main.k": showing("1")} | {f"{index}.txt": "x" * (40 << 20) for index in range(6)}
    assert "short of memory" in fatal(connect(server)(step(git.publish("large.tgz", archive(files)))))
    assert resident_megabytes(server, "VmHWM") < 256
    assert shown(connect(server)(step(git.publish("small.tgz", archive({"main.k": showing("1")}))))) == 1


def test_dependencies_lead_through_registries_git_and_paths(serve, registry, git, tmp_path):
    push(registry, "modules/base:1.0.0", {"base.k": "found = 'base'", "note.txt": "note"})
    push(registry, "modules/extra:1.0.0", {"extra.k": "found = 'extra'"})
    schemas = {
        "schemas/kcl.mod": '[package]\nname = "schemas"\n[dependencies]\nutil = { path = "../util" }',
        "schemas/s.k": "import util\nfound = util.found",
        "util/kcl.mod": '[dependencies]\nbase = "1.0.0"',
        "util/u.k": "import base\nfound = base.found",
    }
    commit = git.commit("all", schemas)
    manifest = (
        f'[dependencies]\nmy-schemas = {{ git = "{git.url}/all", commit = "{commit}", package = "schemas" }}'
    )
    shows = "[my_schemas.found, extra.found, file.read(file.modpath() + '/a.txt'), len(option('env'))]"
    main = f"import file\nimport extra\nimport my_schemas\n{showing(shows)}"
    push(registry, "app:1", {"kcl.mod": manifest, "main.k": main, "a.txt": "text"})
    (tmp_path / "dependencies").write_text('\ufeff# For every program\r\nextra = "1.0.0"\r\n')

    flags = [*registry.flags, *git.flags, "--dependencies", tmp_path / "dependencies"]
    env = {**os.environ, "KPM_REG": registry.host, "KPM_REPO": "modules"}
    call = connect(serve("--insecure", *flags, env=env))
    assert list(shown(call(step(f"oci://{registry.host}/app:1")))) == ["base", "extra", "text", 2]


@pytest.mark.parametrize(("features", "wanted"), [("", 1), ("SupportMVS=true", 2)])
def test_the_operator_can_have_the_highest_version_win(serve, git, features, wanted):
    for n in 1, 2:
        git.commit(f"m{n}", {"kcl.mod": f'[package]\nversion = "{n}.0.0"', "m.k": f"found = {n}"})
    git.commit("z", {"kcl.mod": f'[dependencies]\nm = {{ git = "{git.url}/m1" }}'})
    call = connect(serve("--insecure", *git.flags, env={**os.environ, "KPM_FEATURE_GATES": features}))
    dependencies = f'm = {{ git = "{git.url}/m2" }}\nz = {{ git = "{git.url}/z" }}'
    assert shown(call(step(importing("m"), dependencies=dependencies))) == wanted


def test_what_is_private_serves_only_those_who_could_pull_it(serve, private_registry, private_git):
    push(private_registry, "app:1", saying("private") | {"lib/a.k": "found = 'private'"})
    private_git.commit("app", saying("private") | {"lib/a.k": "found = 'private'"})
    file = private_git.publish("main.k", showing("'private'").encode())
    server = serve("--insecure", "--debug", *private_registry.flags, *private_git.flags)
    call, module = connect(server), f"oci://{private_registry.host}/app:1"
    uses = f"import m.lib\n{showing('lib.found')}"
    for source, url, spec in [
        (module, private_registry.host, {}),
        (f"git::{private_git.url}/app", private_git.url, {}),
        (file, private_git.url, {}),
        (uses, private_registry.host, {"dependencies": f'm = {{ oci = "{module}" }}'}),
        (uses, private_git.url, {"dependencies": f'm = {{ git = "{private_git.url}/app" }}'}),
    ]:
        assert shown(call(step(source, login(url), **spec))) == "private"
        assert "no credentials for" in fatal(call(step(source, **spec)))
        assert "check the credentials" in fatal(call(step(source, login(url, "wrong"), **spec)))
        assert "no credentials for" in fatal(call(step(source, login("other.test"), **spec)))
        assert shown(call(step(source, credentials=login(url), **spec))) == "private"
        # A password that names no server is for the source alone.
        assert bool(fatal(call(step(source, login(), **spec)))) == bool(spec)

    in_url = f"git::https://{USERNAME}:{PASSWORD.replace(' ', '%20')}@{private_git.host}"
    assert shown(call(step(f"{in_url}/app"))) == "private"
    assert "horse" not in fatal(call(step(f"{in_url}/nothing"))) + json.dumps(server.log)


def test_the_operator_s_password_goes_only_to_its_own_server(serve, private_registry, private_git):
    push(private_registry, "app:1", saying("private"))
    variables = {
        "KCL_SRC_URL": private_registry.host,
        "KCL_SRC_USERNAME": USERNAME,
        "KCL_SRC_PASSWORD": PASSWORD,
    }
    call = connect(
        serve("--insecure", *private_registry.flags, *private_git.flags, env=os.environ | variables)
    )
    assert shown(call(step(f"oci://{private_registry.host}/app:1"))) == "private"
    assert "no credentials" in fatal(
        call(step(f"git::{private_git.url}/app", credentials={"url": private_git.url}))
    )
    assert not private_git.logins


def test_a_guest_that_may_fetch_sees_no_credential_and_fetches_nothing_new_in_a_run(serve, git):
    first, second = git.publish("a.k", b""), git.publish("b.k", b"")
    call = connect(serve("--insecure", f"--map-guest=kcl={MIRROR}", *git.flags))

    def fetching(name, in_prepare, in_run):
        return call(request(input=guest(name, {"fetch": [in_prepare, in_run]}), credentials=secret(login())))

    assert not dict(fetching("kcl", [first], [first]).output["credentials"])
    assert "`prepare` did not fetch it" in fatal(fetching("kcl", [first], [second]))
    assert "may not fetch" in fatal(fetching(MIRROR, [second], []))
    assert git.downloads == ["/files/a.k"]


def test_a_change_is_noticed_an_outage_is_outlasted_and_a_lost_right_ends_service(serve, private_git):
    git = private_git
    git.commit("app", saying("old"))
    server = serve("--insecure", "--refresh-interval=100ms", *git.flags)
    call = connect(server)
    asked = step(f"git::{git.url}/app", login())
    assert shown(call(asked)) == "old"
    git.commit("app", saying("new"))
    eventually(lambda: shown(call(asked)) == "new")
    assert len(git.downloads) == 2

    git.is_down = True
    eventually(lambda: shown(call(asked)) == "new" and "serving what is cached" in json.dumps(server.log))
    assert shown(call(asked)) == "new"
    git.is_down, git.password = False, "changed"
    eventually(lambda: fatal(call(asked)))


def test_many_cold_calls_cause_one_download_and_need_no_disk(serve, git, cache_dir):
    git.commit("lib", {"lib.k": "found = 1"})
    # A file stands where the downloads' folder would be.
    (cache_dir / "fetched").touch()
    server = serve("--insecure", *git.flags)
    server.wait_for("keeping downloads in memory only")
    call = connect(server)
    dependencies = f'lib = {{ git = "{git.url}/lib" }}'
    steps = [step(f"{importing('lib')} # {n % 10}", dependencies=dependencies) for n in range(200)]
    with ThreadPoolExecutor(200) as callers:
        assert [shown(response) for response in callers.map(call, steps)] == [1] * 200
    assert len(git.downloads) == 1


def test_a_restart_uses_the_disk_and_replaces_what_is_corrupt(serve, git, cache_dir):
    commit = git.commit("app", saying(git.url))
    asked = step(f"git::{git.url}/app?ref={commit}")
    for _ in range(2):
        assert shown(connect(serve("--insecure", *git.flags))(asked)) == git.url
    assert len(git.downloads) == 1
    for file in cache_dir.glob("fetched/*.content"):
        file.write_bytes(file.read_bytes()[:-1])
    assert shown(connect(serve("--insecure", *git.flags))(asked)) == git.url
    assert len(git.downloads) == 2


def test_only_the_operator_allows_a_server_plain_http(serve, registry, git):
    push(registry, "app:1", saying("plain"))
    git.commit("app", saying("plain"))
    sources = [
        f"oci://{registry.host}/app:1",
        f"git::{git.url}/app",
        git.publish("a.k", showing("'plain'").encode()),
    ]
    strict, lenient = connect(serve("--insecure")), connect(serve("--insecure", *registry.flags, *git.flags))
    for source in sources:
        assert shown(lenient(step(source, metadata=INSECURE))) == "plain"
        assert "--plain-http-registry=" in fatal(strict(step(source, metadata=INSECURE)))


def test_the_commands_fetch_from_loopback(binary, registry, git, tmp_path):
    push(registry, "app:1", saying("rendered"))
    given = {"kind": "KCLInput", "metadata": INSECURE, "spec": {"source": f"oci://{registry.host}/app:1"}}
    spec = {
        "compositeTypeRef": {"apiVersion": XR["apiVersion"], "kind": XR["kind"]},
        "mode": "Pipeline",
        "pipeline": [{"step": "kcl", "functionRef": {"name": "function-bulkhead"}, "input": given}],
    }
    composition = {"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "spec": spec}
    (tmp_path / "xr.yaml").write_text(json.dumps(XR))
    (tmp_path / "composition.yaml").write_text(json.dumps(composition | {"metadata": {"name": "app"}}))
    git.commit("lib", {"lib.k": "found = 'run'"})
    (tmp_path / "kcl.mod").write_text(f'[dependencies]\nlib = {{ git = "{git.url}/lib" }}')
    (tmp_path / "main.k").write_text("import lib\nvalue = lib.found")

    def run(*arguments):
        return subprocess.check_output([binary, *arguments], cwd=tmp_path, text=True)

    assert "value: rendered" in run("render", "xr.yaml", "composition.yaml")
    assert run("kcl", "run") == "value: run\n"
