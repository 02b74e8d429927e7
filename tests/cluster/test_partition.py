"""Each worker in a network namespace of its own, on a bridge that belongs to a private namespace too."""
import contextlib
import os
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from harness import ROOT, Cluster, Dataset, faults

ISOLATE = ["unshare", "--user", "--map-root-user", "--net"]
ENVIRONMENT = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin", "PYTHONPATH": str(ROOT / "tests")}
JOIN = "select x.b, count(*), sum(y.a) from t x join t y on x.a = y.b group by all"


def ip(commands, enter=()):
    subprocess.run([*enter, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


@contextlib.contextmanager
def machine(name, address):
    """Yields the words that run a command there. The namespace lasts until `cat` sees the end of its input."""
    holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        enter = ["nsenter", f"--target={process.pid}", "--net"]
        ip([f"link add {name} type veth peer name eth0 netns {process.pid}", f"link set {name} master switch up"])
        ip([f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"], enter)
        yield enter


def survive_a_partition(folder):
    ip(["link set lo up", "link add switch type bridge", "address add 10.0.0.1/24 dev switch", "link set switch up"])
    data = Dataset.create(folder, workers=3)
    data.add("t", "select i as a, i % 100 as b from range(60000) r(i)", "replicated")
    data.add("parts", "select i as a from range(3000) r(i)", "even")
    (folder / "secret").write_text(os.urandom(16).hex())
    flags = ["--secret-file", folder / "secret"]
    cluster = Cluster(data, coordinator_flags=flags, worker_flags=flags)
    faults.set_flag(cluster.coordinator, "--cluster", "10.0.0.1:7400")
    with contextlib.ExitStack() as stack:
        for number, worker in enumerate(cluster.workers):
            faults.set_flag(worker, "--coordinator", "10.0.0.1:7400")
            worker.command[:0] = stack.enter_context(machine(worker.name, f"10.0.0.{10 + number}"))
        stack.enter_context(cluster)
        cluster.check(JOIN, join_strategy="shuffle")

        ip(["link set w1 nomaster"])
        cluster.check(JOIN, join_strategy="shuffle")
        cluster.wait_state("w1", "down")
        with pytest.raises(psycopg.Error, match="w1"):
            cluster.rows("select count(*) from parts")

        ip(["link set w1 master switch"])
        cluster.wait_state("w1", "up")
        cluster.check("select count(*) from parts x join parts y on x.a = y.a + 1", join_strategy="shuffle")


@pytest.mark.full
def test_a_partition_is_survived_and_heals(tmp_path):
    trial = subprocess.run([*ISOLATE, "sh", "-c", "ip link add type bridge && ip link add type veth"],
                           env=ENVIRONMENT, capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"this machine cannot make network namespaces with links: {trial.stderr.strip()}")
    subprocess.run([*ISOLATE, sys.executable, __file__, tmp_path], env=ENVIRONMENT, check=True, timeout=600)


if __name__ == "__main__":
    survive_a_partition(Path(sys.argv[1]))
