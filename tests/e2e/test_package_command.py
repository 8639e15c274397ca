"""`bulkhead package`, on small stand-ins for the binaries, so that no guest is compiled."""

import json
import os
import platform
import subprocess
import tarfile
from types import SimpleNamespace

import pytest

# It does what a binary is asked to: `precompile-builtins FOLDER`.
STAND_IN = """
#include <stdio.h>
#include <unistd.h>
int main(int count, char **arguments) { return chdir(arguments[2]) || !fopen("native.cwasm", "w"); }
"""
ELF_MACHINE_AT = 18
ELF_MACHINES = {"amd64": 62, "arm64": 183}
NATIVE, FOREIGN = ("amd64", "arm64") if platform.machine() == "x86_64" else ("arm64", "amd64")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    names = ["native", "dynamic", "foreign", "emulator"]
    programs = SimpleNamespace(**{name: folder / name for name in names})
    for flags in [["-static", "-o", programs.native], ["-o", programs.dynamic]]:
        subprocess.run(["cc", "-xc", "-", *flags], input=STAND_IN, text=True, check=True)
    content = bytearray(programs.native.read_bytes())
    content[ELF_MACHINE_AT] = ELF_MACHINES[FOREIGN]
    programs.foreign.write_bytes(content)
    programs.emulator.write_text('#!/bin/sh\ntouch "$3/foreign.cwasm"\n')
    programs.emulator.chmod(0o755)
    return programs


@pytest.fixture
def package(binary, tmp_path):
    def run(*arguments):
        command = [binary, "package", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def crane(*arguments, env=None):
    return subprocess.run(["crane", *arguments], stdout=subprocess.PIPE, check=True, env=env).stdout


def test_the_file_is_an_image_archive_and_is_reproducible(package, programs, tmp_path):
    assert package(programs.native).returncode == 0
    assert package(programs.native, "-o", "again.xpkg").returncode == 0
    file = tmp_path / "function-bulkhead.xpkg"
    assert file.read_bytes() == (tmp_path / "again.xpkg").read_bytes()
    crane("validate", "--tarball", file)


def test_the_layer_of_package_yaml_is_marked_for_crossplane(package, programs, registry, tmp_path):
    name = f"{registry.host}/function-bulkhead:v1"
    printed = package(programs.native, "--push", name).stdout
    assert printed == f"{name}@{crane('digest', name).decode()}"
    assert not list(tmp_path.iterdir())

    [base] = [layer for layer in json.loads(crane("manifest", name))["layers"] if "annotations" in layer]
    assert base["annotations"] == {"io.crossplane.xpkg": "base"}
    labels = json.loads(crane("config", name))["config"]["Labels"]
    assert labels[f"io.crossplane.xpkg:{base['digest']}"] == "base"
    (tmp_path / "base").write_bytes(crane("blob", f"{name}@{base['digest']}"))
    with tarfile.open(tmp_path / "base") as layer:
        assert layer.getnames() == ["package.yaml"]


def test_two_binaries_make_an_index(package, programs, registry, tmp_path):
    name = f"{registry.host}/function-bulkhead:v1"
    both = [programs.foreign, programs.native, "--emulator", programs.emulator]
    assert package(*both, "--push", name, "-o", "both.xpkg").returncode == 0
    crane("validate", "--remote", name)
    for architecture, role in [(NATIVE, "native"), (FOREIGN, "foreign")]:
        crane("export", f"--platform=linux/{architecture}", name, tmp_path / role)
        with tarfile.open(tmp_path / role) as files:
            assert files.extractfile("bulkhead").read() == getattr(programs, role).read_bytes()
            assert f"usr/lib/bulkhead/{role}.cwasm" in files.getnames()

    (tmp_path / "layout").mkdir()
    subprocess.run(["tar", "-xf", "both.xpkg", "-C", "layout"], cwd=tmp_path, check=True)
    crane("push", tmp_path / "layout", f"{registry.host}/copy:v1")
    assert crane("digest", f"{registry.host}/copy:v1") == crane("digest", name)


def test_it_pushes_with_tls_and_a_password(package, programs, private_registry):
    name = f"{private_registry.host}/function-bulkhead:v1"
    push = [programs.native, "--push", name, *private_registry.flags]
    assert "cannot push to" in package(*push).stderr
    assert package(*push, "--docker-config", private_registry.docker_config).returncode == 0
    login = {"DOCKER_CONFIG": private_registry.docker_config.parent, "SSL_CERT_FILE": private_registry.ca}
    crane("validate", "--remote", name, env=os.environ | login)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dynamic"], "linked dynamically"),
        (["emulator"], "not a Linux program for amd64 or arm64"),
        (["missing"], "cannot package missing"),
        (["native", "native"], "one binary for each platform"),
        (["foreign"], "--emulator"),
        (["native", "--push", "untagged"], "needs a tag"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(package, programs, registry, tmp_path, arguments, message):
    known = vars(programs) | {"untagged": f"{registry.host}/function-bulkhead"}
    ended = package(*(known.get(argument, argument) for argument in arguments))
    assert ended.returncode == 1
    assert message in ended.stderr
    assert not list(tmp_path.iterdir())
