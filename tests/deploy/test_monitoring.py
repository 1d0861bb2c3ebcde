"""The monitoring profile on one node. test_three_nodes.py runs the queries, since only a cluster has every metric."""

import re
from pathlib import Path

import pytest
from monitoring import FOLDER, PANELS, await_scrapes, query
from stack import Stack, compose, run
from visitor import Visitor


@pytest.mark.usefixtures("private_network")
def test_prometheus_accepts_its_configuration_and_scrapes_the_node(tmp_path: Path) -> None:
    with Stack(compose("compose.yaml", "--profile", "monitoring"), tmp_path) as stack:
        check = "promtool", "check", "config", "--lint-fatal", "/etc/prometheus/prometheus.yaml"
        assert "WARNING" not in run(*stack["prometheus"].command(*check))
        # Prometheus 3, which the file names, refuses a scrape whose type it does not know.
        assert Visitor().request("GET", "/metrics").headers["Content-Type"].startswith("text/plain; version=0.0.4")
        await_scrapes(nodes=1, scrapes=1)
        assert query('muster_worlds{state="running"}')[0]["value"][1] == "1"


def test_grafana_is_pointed_at_that_prometheus_and_at_its_dashboard() -> None:
    services = compose("compose.yaml", "--profile", "monitoring")["services"]
    source = dict(re.findall(r"(\w+): (.+)", (FOLDER / "grafana/datasources/prometheus.yaml").read_text()))
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"]}

    home = Path(services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    mounted = {each["target"]: Path(each["source"]) for each in services["grafana"]["volumes"]}[str(home.parent)]
    assert (mounted / home.name).exists()
    assert f"path: {home.parent}}}" in (mounted / "provider.yaml").read_text()
