"""What each release left in PostgreSQL opens whole. The dumps are in tests/promises/releases."""

import gzip
from pathlib import Path

import pytest
from rig import Cluster, Postgres
from stored import RELEASES, check_live, check_stopped


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("moment", ["stopped", "live"])
def test_its_database_opens_whole(postgres: Postgres, release: Path, moment: str) -> None:
    url = postgres.restore(gzip.decompress((release / f"{moment}.sql.gz").read_bytes()))
    with Cluster(url, 0, "--lease-seconds", 2) as cluster:
        {"stopped": check_stopped, "live": check_live}[moment](cluster.add(), release)
