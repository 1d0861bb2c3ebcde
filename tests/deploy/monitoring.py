"""The queries of the Grafana dashboard and the alerts, and a client of the stack's Prometheus."""

import contextlib
import json
import re
from urllib.parse import urlencode

from harness import ROOT, Json, Rest, eventually

FOLDER = ROOT / "deploy/monitoring"
PANELS = [
    panel
    for panel in json.loads((FOLDER / "grafana/dashboards/muster.json").read_text())["panels"]
    if panel["type"] != "row"
]
PANEL_QUERIES = [each["expr"].replace("$__rate_interval", "1m") for panel in PANELS for each in panel["targets"]]
ALERT_QUERIES = re.findall(r"expr: (.*)", (FOLDER / "alerts.yaml").read_text())


def query(expression: str) -> list[Json]:
    answer = Rest("http://127.0.0.1:9090").call("GET", "/api/v1/query?" + urlencode({"query": expression}))
    return answer["data"]["result"]


def await_scrapes(nodes: int, scrapes: int) -> None:
    def done() -> bool:
        with contextlib.suppress(OSError, AssertionError):
            return len(query(f"sum_over_time(up[1m]) >= {scrapes}")) == nodes
        return False

    eventually(done)
