"""The dashboard, the alerts and the manual, against what a server really exposes."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.e2e.client import connect, copying
from tests.e2e.scraping import get, scrape
from tests.server import Server

PROJECT = Path(__file__).parents[2]
RULES = yaml.safe_load((PROJECT / "deploy/monitoring/alerts.yaml").read_text())["spec"]
ALERTS = [rule for group in RULES["groups"] for rule in group["rules"]]
DASHBOARD = json.loads((PROJECT / "deploy/monitoring/dashboard.json").read_text())
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
METRIC = r"\b(?:bulkhead|process)_\w+"


@pytest.fixture(scope="module")
def server(binary):
    with Server(binary, "--insecure") as server:
        connect(server)(copying("a"))
        yield server


def promtool(folder, *arguments):
    ran = subprocess.run(["promtool", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_every_query_uses_metrics_and_labels_that_exist(server):
    exposed = {}
    for name, labels, _ in scrape(server):
        exposed.setdefault(name, {"job", "instance"}).update(labels)
    variables = [it["query"] for it in DASHBOARD["templating"]["list"] if it["type"] == "query"]
    for query in [it["expr"] for it in ALERTS + TARGETS] + variables:
        groupings = " ".join(re.findall(r"\bby \((.*?)\)", query))
        used = {*re.findall(r"\w+", groupings), *re.findall(r'(\w+)(?:=|!=|=~)"', query)}
        assert used <= set().union(*(exposed[name] for name in re.findall(METRIC, query))), query


def test_the_manual_lists_every_metric_and_alert(server):
    manual = (PROJECT / "docs/guides/operating.md").read_text()
    exposed = {re.sub("_(bucket|sum|count)$", "", name) for name, _, _ in scrape(server)}
    assert exposed == set(re.findall(METRIC, manual))
    assert {it["alert"] for it in ALERTS} == set(re.findall(r"`(Bulkhead\w+)`", manual))


def test_prometheus_reads_the_metrics_and_the_dashboards_queries(server, tmp_path):
    # This command parses OpenMetrics as a scrape does, but needs a time on each line.
    page = re.sub(r"^([^#].*)$", r"\1 1", get(server, "/metrics")[1], flags=re.MULTILINE)
    (tmp_path / "page").write_text(page)
    promtool(tmp_path, "tsdb", "create-blocks-from", "openmetrics", "page")
    queries = [it["expr"].replace("$__rate_interval", "1m") for it in TARGETS]
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(yaml.dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool(tmp_path, "check", "rules", "rules.yaml")


# Each series' first value and its rise by the minute.
HEALTHY = {
    "bulkhead_ready{}": "1+0",
    "bulkhead_policy_stale{}": "0+0",
    'bulkhead_calls_total{tenant="a",outcome="ok"}': "0+100",
    'bulkhead_calls_total{tenant="a",outcome="fatal"}': "0+5",
    'bulkhead_runs_total{tenant="a",guest="kcl",outcome="error"}': "0+5",
    'bulkhead_queue_wait_seconds_count{tenant="a"}': "0+105",
    'bulkhead_queue_wait_seconds_sum{tenant="a"}': "0+1",
    'bulkhead_memory_pool_limit_bytes{pool="instances"}': "100+0",
    'bulkhead_memory_pool_used_bytes{pool="instances"}': "10+0",
}
TROUBLES = {
    "BulkheadDown": {"bulkhead_ready{}": "0+0"},
    "BulkheadPanicked": {'bulkhead_calls_total{tenant="a",outcome="panicked"}': "0+1"},
    "BulkheadOverloaded": {'bulkhead_queue_wait_seconds_sum{tenant="a"}': "0+100"},
    "BulkheadMemoryShort": {'bulkhead_memory_pool_used_bytes{pool="instances"}': "90+0"},
    "BulkheadPolicyStale": {"bulkhead_policy_stale{}": "1+0"},
    "BulkheadRequestsTooLarge": {'bulkhead_grpc_errors_total{code="OutOfRange"}': "0+1"},
    "BulkheadTenantRefused": {'bulkhead_calls_total{tenant="a",outcome="refused"}': "0+1"},
    "BulkheadTenantFailing": {'bulkhead_calls_total{tenant="a",outcome="fatal"}': "0+50"},
    "BulkheadGuestAtLimit": {'bulkhead_runs_total{tenant="a",guest="kcl",outcome="memory-limit"}': "0+1"},
}


def test_each_alert_fires_for_its_trouble_and_for_no_other(tmp_path):
    def case(alert):
        series = [
            {"series": name.replace("{", '{job="function-bulkhead",'), "values": f"{values}x60"}
            for name, values in (HEALTHY | TROUBLES[alert]).items()
        ]
        firing = {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": "50m",
            "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}],
        }
        return {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}

    cases = {"rule_files": ["rules.yaml"], "tests": [case(it["alert"]) for it in ALERTS]}
    (tmp_path / "rules.yaml").write_text(yaml.dump(RULES))
    (tmp_path / "cases.yaml").write_text(yaml.dump(cases))
    promtool(tmp_path, "test", "rules", "cases.yaml")
