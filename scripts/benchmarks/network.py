"""A cluster in network namespaces of its own, whose workers have links of a limited rate. It needs root."""
import contextlib
import ctypes
import os
import subprocess
from typing import Iterator, Mapping

from harness import Cluster, Dataset, faults

CLONE_NEWNET = 0x40000000
# Of the range that is set aside for benchmarks. These namespaces have no route to anywhere else.
SUBNET = "198.18.0"
SWITCH = f"{SUBNET}.254"

libc = ctypes.CDLL(None, use_errno=True)


def run(*commands: str) -> None:
    for command in commands:
        subprocess.run(command.split(), check=True)


def checked(status: int) -> None:
    if status != 0:
        raise OSError(ctypes.get_errno(), "cannot change the network namespace")


@contextlib.contextmanager
def current_namespace() -> Iterator[int]:
    """A descriptor that keeps this thread's namespace alive."""
    descriptor = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def new_namespace() -> Iterator[None]:
    """Moves this thread, and whatever it starts, into an empty namespace."""
    with current_namespace() as outer:
        checked(libc.unshare(CLONE_NEWNET))
        try:
            run("ip link set lo up")
            yield
        finally:
            checked(libc.setns(outer, CLONE_NEWNET))


def path_of(descriptor: int) -> str:
    return f"/proc/{os.getpid()}/fd/{descriptor}"


@contextlib.contextmanager
def shaped_cluster(
    data: Dataset, rate: str, threads: int, settings: Mapping[str, object], environment: Mapping[str, str]
) -> Iterator[Cluster]:
    """The coordinator and the client sit on a switch, to which each worker has a link of `rate` each way."""
    shape = f"root tbf rate {rate} burst 256kb latency 20ms"
    with new_namespace(), current_namespace() as switch, contextlib.ExitStack() as stack:
        run("ip link add switch type bridge", f"ip address add {SWITCH}/24 dev switch", "ip link set switch up")
        open_to_peers = ["--allow-insecure-network"]
        cluster = Cluster(data, open_to_peers, [*open_to_peers, "--threads", threads], environment, settings=settings)
        faults.set_flag(cluster.coordinator, "--cluster", f"{SWITCH}:{cluster.cluster_port}")
        for index, worker in enumerate(cluster.workers):
            address, port = f"{SUBNET}.{index + 1}", f"port{index}"
            with new_namespace():
                own = stack.enter_context(current_namespace())
                run(f"ip link add wire type veth peer name {port} netns {path_of(switch)}",
                    f"ip address add {address}/24 dev wire", "ip link set wire up", f"tc qdisc add dev wire {shape}")
            run(f"ip link set {port} master switch up", f"tc qdisc add dev {port} {shape}")
            faults.set_flag(worker, "--coordinator", f"{SWITCH}:{cluster.cluster_port}")
            faults.set_flag(worker, "--listen", f"{address}:7401")
            worker.command = ["nsenter", f"--net={path_of(own)}", *worker.command]
        with cluster:
            yield cluster
