"""Keeps Crossplane calling Bulkhead, and measures what a user would notice."""

import itertools
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tests.cluster import crossplane
from tests.cluster.api import Api, Object, has, wait_until
from tests.cluster.apps import GROUP, app, app_path, namespace

NAMESPACE = "load"
# Edited in turn. Rapid edits of one XR open Crossplane's circuit breaker, which would look like a gap.
APPS = [f"load-{number}" for number in range(80)]
SECONDS_BETWEEN_EDITS = 0.33
# For Crossplane to show that it has found the new replicas.
SECONDS_AFTER = 5


@dataclass
class Outcome:
    responses: Counter[str]
    # The longest time in which no edit reached a ConfigMap.
    gap_seconds: float

    @property
    def failed_calls(self) -> int:
        return self.responses.total() - self.responses["ok"]

    def __str__(self) -> str:
        return f"calls {dict(self.responses)}, longest gap {self.gap_seconds:.1f} s"


def create_apps(api: Api) -> None:
    """Keeps those of an earlier check."""
    path = f"{GROUP}/namespaces/{NAMESPACE}/apps"
    if not api.items(path):
        api.apply(namespace(NAMESPACE), *(app(NAMESPACE, name, "word") for name in APPS))
    wait_until("the load's XRs are Ready", lambda: all(has(each, "Ready") for each in api.items(path)))


def under_load(api: Api, change: Callable[[], None]) -> Outcome:
    """Edits XRs while `change` runs, and then waits until each has composed its last edit."""
    create_apps(api)
    prefix = str(uuid.uuid4())
    words: dict[str, str] = {}
    seen: set[str] = set()
    arrivals = [time.monotonic()]
    has_ended = threading.Event()

    def on_change(config_map: Object) -> None:
        word = config_map["data"]["word"]
        if word.startswith(prefix) and word not in seen:
            seen.add(word)
            arrivals.append(time.monotonic())

    def edit() -> None:
        for number, name in enumerate(itertools.cycle(APPS)):
            if has_ended.wait(SECONDS_BETWEEN_EDITS):
                return
            words[name] = f"{prefix}-{number}"
            api.patch(app_path(NAMESPACE, name), {"spec": {"p": {"word": words[name]}}})

    before = crossplane.responses(api)
    config_maps = f"/api/v1/namespaces/{NAMESPACE}/configmaps?labelSelector=crossplane.io/composite"
    with api.watch(config_maps, on_change), ThreadPoolExecutor() as pool:
        editing = pool.submit(edit)
        try:
            change()
            time.sleep(SECONDS_AFTER)
        finally:
            has_ended.set()
        editing.result()
        ended = time.monotonic()
        wait_until("each XR has composed its last edit", lambda: seen.issuperset(words.values()))

    gaps = [later - earlier for earlier, later in itertools.pairwise(sorted([*arrivals, ended]))]
    return Outcome(crossplane.responses(api) - before, max(gaps))
