"""The state in PostgreSQL, and a second coordinator that takes over."""
import subprocess

import psycopg
import pytest

from gates.failover import FAULTS, run_failovers
from harness import BINARY, Cluster, Dataset, faults, wait_until
from harness.files import numbers
from harness.postgres import Postgres


def skein(*arguments, password=""):
    return subprocess.run([BINARY, *map(str, arguments)], input=password, capture_output=True, text=True, timeout=120)


@pytest.mark.full
def test_the_standby_takes_over_and_the_old_leader_commits_nothing(tmp_path):
    outcome = run_failovers(tmp_path, len(FAULTS) + 2)  # so that each of the two is frozen once
    assert not outcome.failures and len(outcome.outages) == len(FAULTS) + 2


@pytest.mark.sanitize
def test_a_state_moves_to_postgres_and_is_backed_up_from_there(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("t", numbers(0, 100), "even")
    with Postgres() as postgres, Cluster(data, conninfo="password=secret") as cluster:
        folder, url = cluster.directory / "state", f"postgresql://postgres:hidden@127.0.0.1:{postgres.port}/postgres"
        assert skein("user", "add", "test", "--state", folder, password="secret").returncode == 0
        cluster.rows("create table kept as from t")
        cluster.rows("create view v as from kept")
        assert "in use by another coordinator" in skein("move-state", "--state", folder, url).stderr
        cluster.coordinator.stop()
        assert skein("move-state", "--state", folder, url).returncode == 0
        assert "already has a state" in skein("move-state", "--state", folder, url).stderr

        faults.set_flag(cluster.coordinator, "--state", url)
        faults.restart(cluster, cluster.coordinator)
        cluster.rows("insert into kept from t")
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            cluster.connect(user="ada", password="hers")
        assert skein("user", "add", "ada", "--state", url, password="hers").returncode == 0
        cluster.connect(user="ada", password="hers").close()

        postgres.stop()
        wait_until(lambda: "standing by: cannot use" in cluster.coordinator.log(), "the leader to step down")
        postgres.start()
        cluster.wait_ready()
        assert cluster.value("select count(a) from v") == 200
        assert "hidden" not in cluster.coordinator.log()

        assert skein("backup", "--state", url, tmp_path / "backup").returncode == 0
        faults.set_flag(cluster.coordinator, "--state", tmp_path / "backup")
        faults.restart(cluster, cluster.coordinator)
        assert cluster.value("select count(a) from v") == 200
        cluster.connect(user="ada", password="hers").close()


def test_a_malformed_url_is_refused_without_its_password():
    refused = skein("coordinator", "--http", "off", "--state", "postgresql://ada:hidden@[::1/skein")
    assert refused.returncode == 1 and "malformed" in refused.stderr and "hidden" not in refused.stderr
