"""Run the benchmarks one after another, print a table, and write JSON: report.py BUILD_FOLDER [TEXT].

Each benchmark prints its results as JSON lines; see bench.h. The exit status is 1 if one failed to run. A missed
target is shown in the table, and is not a failure: figures depend on what else the machine is doing.
"""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path


def verdict(row):
    if "atLeast" in row:
        return f">= {row['atLeast']:g}", "met" if row["value"] >= row["atLeast"] else "MISSED"
    if "atMost" in row:
        return f"<= {row['atMost']:g}", "met" if row["value"] <= row["atMost"] else "MISSED"
    return "", ""


def show(row, previous):
    if row["benchmark"] != previous:
        print(f"\n{row['benchmark']}")
    if "skipped" in row:
        print(f"  skipped: {row['skipped']}", flush=True)
        return
    target, outcome = verdict(row)
    print(f"  {row['what']:<84} {row['value']:>10.5g} {row['unit']:<10} {target:<9} {outcome}".rstrip(), flush=True)


def machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(":", 1)[1].strip() for line in lines if line.startswith("model name")]
    return {"processor": names[0] if names else platform.machine(), "cores": len(os.sched_getaffinity(0))}


def main(build, wanted=""):
    scripts = [path for path in sorted(Path(__file__).parent.glob("bench_*.py")) if wanted in path.stem]
    commands = [[Path(build, "bench"), wanted], *([sys.executable, "-B", path] for path in scripts)]
    environment = {**os.environ, "MUSTER_BINARY": str(Path(build, "muster").resolve())}
    rows, failed = [], False
    for command in commands:
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            for line in process.stdout:
                show(json.loads(line), rows[-1]["benchmark"] if rows else None)
                rows.append(json.loads(line))
        failed |= process.returncode != 0
    Path(build, "bench.json").write_text(json.dumps({"machine": machine(), "results": rows}, indent=1) + "\n")
    outcomes = [verdict(row)[1] for row in rows]
    print(f"\n{outcomes.count('met')} targets met, {outcomes.count('MISSED')} missed; see {build}/bench.json")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
