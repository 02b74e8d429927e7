"""A large result streams: it is neither finished, nor stored, before the client reads it."""
import socket
import struct

import psutil
import pytest

from harness import Cluster
from harness.tpc import Suite

pytestmark = pytest.mark.full
READY = b"Z\0\0\0\5I"


def read_until(stream, kind):
    while True:
        found, length = struct.unpack("!cI", stream.read(5))
        body = stream.read(length - 4)
        assert found != b"E", body
        if found == kind:
            return


def test_the_first_row_arrives_before_the_scan_ends():
    data = Suite("tpch", 1).shared(2)
    size = (data.folders[0] / "lineitem.parquet").stat().st_size
    startup = struct.pack("!I", 3 << 16) + b"user\0test\0\0"
    query = b"select * from lineitem\0"
    with Cluster(data) as cluster, socket.create_connection(("127.0.0.1", cluster.port), timeout=120) as client:
        def bytes_read():
            return sum(psutil.Process(worker.pid).io_counters().read_chars for worker in cluster.workers)

        def assert_nothing_is_stored():
            for spilled, held in cluster.rows("select spill_bytes, exchange_bytes from skein.workers"):
                assert spilled == 0 and held < size / 4
            assert psutil.Process(cluster.coordinator.pid).memory_info().rss < size

        stream = client.makefile("rb")
        client.sendall(struct.pack("!I", len(startup) + 4) + startup)
        read_until(stream, b"Z")
        before = bytes_read()
        client.sendall(b"Q" + struct.pack("!I", len(query) + 4) + query)
        read_until(stream, b"D")
        assert bytes_read() - before < size / 2

        tail, received = b"", 0
        while not tail.endswith(READY):
            block = stream.read1(1 << 20)
            assert block, "the connection closed"
            if (received + len(block)) >> 26 > received >> 26:
                assert_nothing_is_stored()
            tail, received = (tail + block[-64:])[-64:], received + len(block)
        assert f"SELECT {data.oracle.value('select count(*) from lineitem')}\0".encode() in tail
        assert bytes_read() - before > size * 0.9
