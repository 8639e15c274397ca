"""Builds Bulkhead's package, and pushes it and its variants to the rig's registry."""

import gzip
import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.cluster.api import Object
from tests.cluster.images import crane


def build(binary: Path, cache: Path) -> Path:
    """Gives an OCI layout. Packaging takes minutes, so that of an unchanged binary is kept."""
    layout = cache / hashlib.sha256(binary.read_bytes()).hexdigest()
    if not layout.exists():
        shutil.rmtree(cache, ignore_errors=True)
        unfinished = cache / "unfinished"
        unfinished.mkdir(parents=True)
        file = cache / "function-bulkhead.xpkg"
        source = "--source=https://git.example.org/platform/bulkhead"
        subprocess.run([binary, "package", source, f"--output={file}"], check=True)
        subprocess.run(["tar", "--extract", f"--file={file}", f"--directory={unfinished}"], check=True)
        unfinished.rename(layout)
    return layout


def push(layout: Path, reference: str) -> None:
    crane("push", layout, reference)


def push_next_version(reference: str, tag: str) -> str:
    """Pushes the same files under another digest, which is an upgrade to Crossplane. Gives the reference."""
    upgraded = f"{reference.rpartition(':')[0]}:{tag}"
    crane("mutate", reference, f"--label=org.opencontainers.image.version={tag}", f"--tag={upgraded}")
    return upgraded


def push_with_metadata(layout: Path, package_yaml: str, reference: str) -> None:
    """Pushes Bulkhead's image as another function's package."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        entry = tarfile.TarInfo("package.yaml")
        entry.size = len(package_yaml.encode())
        tar.addfile(entry, io.BytesIO(package_yaml.encode()))

    with tempfile.TemporaryDirectory() as temporary:
        copy = shutil.copytree(layout, Path(temporary, "layout"))

        def load(descriptor: Object) -> Object:
            return dict(json.loads((copy / "blobs" / descriptor["digest"].replace(":", "/")).read_bytes()))

        def replace(descriptor: Object, content: bytes) -> None:
            digest = hashlib.sha256(content).hexdigest()
            (copy / "blobs/sha256" / digest).write_bytes(content)
            descriptor.update(digest=f"sha256:{digest}", size=len(content))

        index = json.loads((copy / "index.json").read_text())
        [image] = index["manifests"]
        manifest = load(image)
        config = load(manifest["config"])
        roles = [layer.get("annotations", {}).get("io.crossplane.xpkg") for layer in manifest["layers"]]
        base = roles.index("base")
        replace(manifest["layers"][base], gzip.compress(archive.getvalue()))
        config["rootfs"]["diff_ids"][base] = f"sha256:{hashlib.sha256(archive.getvalue()).hexdigest()}"
        replace(manifest["config"], json.dumps(config).encode())
        replace(image, json.dumps(manifest).encode())
        (copy / "index.json").write_text(json.dumps(index))
        push(copy, reference)
