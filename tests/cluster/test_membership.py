"""Who belongs to the cluster: joining, refusals, draining, forgetting, and what the coordinator remembers."""
import socket
import struct
import subprocess

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset, faults, free_port, wait_until

TOTAL = "select count(*), sum(a) from parts"
COPIED = "select count(*), sum(a) from copies"
SECRET = "a secret that is long enough"


@pytest.fixture
def data(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("parts", "select i as a from range(3000) r(i)", "even")
    data.add("copies", "select i as a from range(3000) r(i)", "replicated")
    return data


def secret_file(path, text):
    path.touch(0o600)
    path.write_text(text)
    return path


def refused(*arguments):
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert done.returncode == 1, done.stderr
    return done.stderr


def refused_worker(port, data, name, *flags):
    return refused("worker", "--name", name, "--data", data.folders[0], "--coordinator", f"127.0.0.1:{port}", *flags)


def assert_needs(cluster, worker):
    with pytest.raises(psycopg.Error) as failure:
        cluster.rows(TOTAL)
    assert "parts" in str(failure.value) and worker in str(failure.value)


@pytest.mark.sanitize
def test_a_down_worker_never_makes_an_answer_partial(data):
    with Cluster(data) as cluster:
        cluster.workers[1].kill()
        assert_needs(cluster, "w1")
        cluster.check(COPIED)

        faults.restart(cluster, cluster.coordinator)
        assert cluster.states() == {"w0": "up", "w1": "down"}
        assert_needs(cluster, "w1")
        cluster.workers[1].start()
        cluster.wait_ready()
        cluster.check(TOTAL)


def test_draining_resuming_and_forgetting(data):
    with Cluster(data) as cluster:
        cluster.rows("drain worker w1")
        cluster.wait_state("w1", "draining")
        plan = cluster.explain(COPIED, analyze=True)
        assert {task["worker"] for fragment in plan["fragments"] for task in fragment["tasks"]} == {"w0"}
        assert_needs(cluster, "w1")
        cluster.rows("resume worker w1")
        cluster.check(TOTAL)

        with pytest.raises(psycopg.Error, match="w1 is connected"):
            cluster.rows("forget worker w1")
        with pytest.raises(psycopg.Error, match='no worker named "w7"'):
            cluster.rows("drain worker w7")
        cluster.workers[1].stop()
        cluster.wait_state("w1", "down")
        cluster.rows("forget worker w1")
        assert cluster.states() == {"w0": "up"}
        kept = data.oracle.value(f"select count(*) from '{data.folders[0]}/parts/*.parquet'")
        assert cluster.value("select count(*) from parts") == kept


@pytest.mark.sanitize
def test_a_name_and_a_state_folder_have_one_owner(data):
    with Cluster(data) as cluster:
        assert "a worker named w1 is already connected" in refused_worker(cluster.cluster_port, data, "w1")
        ports = [word for flag in ("--listen", "--cluster", "--http") for word in (flag, "127.0.0.1:0")]
        assert "in use by another coordinator" in refused("coordinator", *ports, "--state", cluster.directory / "state")
        cluster.check(TOTAL)


def test_a_worker_whose_machine_died_gets_its_name_back(data):
    cluster = Cluster(data)
    with cluster:
        old = cluster.workers[1]
        new = cluster.add_worker(data.folders[1], ["--name", "w1"])
        new.name = "w1"
        old.freeze()
        new.start()
        wait_until(lambda: cluster.coordinator.log().count("worker w1 has joined") == 2, "the new w1 to join")
        old.kill()
        cluster.wait_ready()
        cluster.check(TOTAL)


@pytest.mark.sanitize
def test_only_the_right_secret_gets_in(data, tmp_path):
    flags = ["--secret-file", secret_file(tmp_path / "secret", SECRET)]
    wrong = ["--secret-file", secret_file(tmp_path / "wrong", "another secret altogether")]
    with Cluster(data, coordinator_flags=flags, worker_flags=flags) as cluster:
        cluster.check("select count(*) from parts x join parts y on x.a = y.a + 1", join_strategy="shuffle")
        assert "wrong secret" in refused_worker(cluster.cluster_port, data, "stranger", *wrong)
        assert "requires a cluster secret" in refused_worker(cluster.cluster_port, data, "stranger")
        assert cluster.states() == {"w0": "up", "w1": "up"}
        assert "wrong secret" in cluster.coordinator.log()
        assert not any(SECRET in process.log() for process in cluster.processes)


def greeting(version):
    return b"SKEIN\0" + struct.pack("!H", version)


def test_another_version_is_refused_by_both_sides(data):
    with Cluster(data) as cluster:
        with socket.create_connection(("127.0.0.1", cluster.cluster_port), timeout=60) as stranger:
            stranger.sendall(greeting(999))
            assert len(stranger.makefile("rb").read()) == len(greeting(999))
        assert "version mismatch" in cluster.coordinator.log()
        cluster.check(TOTAL)

        port = free_port()
        with socket.create_server(("127.0.0.1", port)) as server:
            server.settimeout(60)
            worker = cluster.add_worker(data.folders[0], ["--coordinator", f"127.0.0.1:{port}"])
            worker.start()
            with server.accept()[0] as link:
                link.sendall(greeting(999))
                assert worker.wait() == 1
        assert "version mismatch" in worker.log() and "version 999" in worker.log()


@pytest.mark.sanitize
def test_bad_bytes_on_the_cluster_port_cost_only_their_connection(data):
    frames = {
        struct.pack("!II", 1 << 31, 0): "over the limit",
        struct.pack("!II", 3, 0) + b"\xdd\xff\xff": "malformed",
        struct.pack("!II", 6, 0) + b"\x92\x06\x93\0\0\0": "must register",
    }
    with Cluster(data) as cluster:
        for frame, words in frames.items():
            with socket.create_connection(("127.0.0.1", cluster.cluster_port), timeout=60) as stranger:
                stream = stranger.makefile("rb")
                stranger.sendall(stream.read(8) + frame)
                stream.read()
            assert words in cluster.coordinator.log()
        cluster.check(TOTAL)
