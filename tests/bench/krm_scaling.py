"""Checks that `bulkhead fn render` takes linear time: ten times the resources, at most twelve times as long."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SMALL, LARGE, MAX_RATIO = 1_000, 10_000, 12
PASSES = 3

KPTFILE = """\
apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: scaling
pipeline:
  mutators:
    - image: set-namespace
      configMap:
        namespace: staging
    - image: set-labels
      configMap:
        tier: web
      selectors:
        - kind: Deployment
      when: resources.exists(r, r.kind == 'Deployment')
"""

RESOURCE = """\
# Service number {0}.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{0}
spec:
  replicas: 2 # kpt-set: ${{replicas}}
  template:
    spec:
      containers:
        - name: app
          image: "registry.example/app:{0}"
"""


def seconds(binary: Path, count: int, per_file: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Kptfile").write_text(KPTFILE)
        for first in range(0, count, per_file):
            numbers = range(first, min(first + per_file, count))
            (folder / f"{first}.yaml").write_text("---\n".join(map(RESOURCE.format, numbers)))
        start = time.perf_counter()
        ran = subprocess.run([binary, "fn", "render", folder], capture_output=True, text=True, check=False)
        took = time.perf_counter() - start
        if sum(file.read_text().count("namespace: staging") for file in folder.glob("*.yaml")) != count:
            raise SystemExit(f"not every resource was changed:\n{ran.stderr}")
        return took


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    binary = parser.parse_args().binary
    # Compiles the guests, which would flatter the ratio.
    seconds(binary, 1, 1)
    ratios = []
    for layout, per_file in [("one file", LARGE), ("a file each", 1)]:
        passes = [[seconds(binary, count, per_file) for count in (SMALL, LARGE)] for _ in range(PASSES)]
        small, large = map(min, zip(*passes, strict=True))
        ratios.append(large / small)
        print(f"{layout}: {SMALL} resources {small:.2f} s, {LARGE} {large:.2f} s, ratio {ratios[-1]:.1f}")
    return 0 if max(ratios) <= MAX_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
