"""Who gets in: passwords, TLS, and the limits on connections."""
import json
import ssl
import struct
import subprocess

import psycopg
import pytest

from harness import BINARY, Cluster, free_port, wait_until
from harness.wire import Wire, frame, kinds, query, sqlstates, startup


def set_user(state, name, password=None):
    command = [BINARY, "user", "remove" if password is None else "add", name, "--state", state]
    subprocess.run(command, input=password or "", text=True, check=True)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=127.0.0.1 "
        "-keyout key.pem -out cert.pem".split(), cwd=folder, check=True, capture_output=True)
    return ["--tls-cert", folder / "cert.pem", "--tls-key", folder / "key.pem"]


@pytest.mark.sanitize
def test_passwords_take_effect_without_a_restart(tmp_path):
    with Cluster([], ["--state", tmp_path]) as cluster:
        set_user(tmp_path, "ada", "ﬁrst pass")  # clients normalise the ligature
        set_user(tmp_path, "bob", "other")
        with cluster.connect(user="ada", password="ﬁrst pass") as connection:
            assert connection.execute("select current_user").fetchone() == ("ada",)
        set_user(tmp_path, "ada", "second")
        set_user(tmp_path, "bob")
        cluster.connect(user="ada", password="second").close()
        for user, password in [("ada", "ﬁrst pass"), ("bob", "other"), ("nobody", "second")]:
            with pytest.raises(psycopg.OperationalError, match=f'password authentication failed for user "{user}"'):
                cluster.connect(user=user, password=password)
        with Wire(cluster.port, login=False) as wire:
            assert kinds(wire.ask(startup(user="ada"), query("select 1"))) == "RE"

        users = tmp_path / "users.json"
        assert json.loads(users.read_text())["version"] == 1 and users.stat().st_mode & 0o077 == 0
        assert "second" not in users.read_text() + cluster.coordinator.log()
        users.write_text("damaged")
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            cluster.connect(user="ada", password="second")


@pytest.mark.sanitize
def test_tls(tls):
    with Cluster([], tls) as cluster:
        with cluster.connect(sslmode="verify-full", sslrootcert=tls[1]) as connection:
            assert len(connection.execute("select repeat('x', 3000000) || %s", ["y" * 99999]).fetchone()[0]) == 3099999
        with pytest.raises(psycopg.OperationalError, match="only connections with TLS"):
            cluster.connect(sslmode="disable")
        with Wire(cluster.port, login=False) as wire:
            early = frame("", struct.pack("!I", 80877103)) + startup(user="test")
            assert sqlstates(wire.ask(early)) == ["08P01"]


@pytest.mark.sanitize
def test_direct_tls(tls):
    context = ssl.create_default_context(cafile=tls[1])
    context.check_hostname = False
    with Cluster([], tls) as cluster:
        context.set_alpn_protocols(["postgresql"])
        with Wire(cluster.port, login=False) as wire, context.wrap_socket(wire.socket.dup()) as secure:
            assert secure.selected_alpn_protocol() == "postgresql"
            secure.sendall(startup(user="test"))
            assert secure.recv(9) == frame("R", bytes(4))
        context.set_alpn_protocols(["http/1.1"])
        with Wire(cluster.port, login=False) as wire, pytest.raises(ssl.SSLError):
            context.wrap_socket(wire.socket.dup())


def test_refusals_to_start(tmp_path, tls):
    def refusal(host, *flags):
        ports = ["--listen", f"{host}:{free_port()}", "--cluster", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        result = subprocess.run([BINARY, "coordinator", "--state", tmp_path, *ports, *flags], capture_output=True,
                                text=True, timeout=60)
        assert result.returncode != 0
        return result.stderr

    assert "without a user and a password" in refusal("0.0.0.0", *tls)
    set_user(tmp_path, "ada", "secret")
    assert "without TLS" in refusal("0.0.0.0")
    assert "absent.pem" in refusal("127.0.0.1", *tls[:3], tmp_path / "absent.pem")
    (tmp_path / "users.json").write_text('{"version": 2, "users": {}}')
    assert "version 1" in refusal("127.0.0.1")


def test_the_connection_limit_and_the_last_words():
    def admitted():
        with Wire(cluster.port) as wire:
            return kinds(wire.greeting).endswith("Z")

    with Cluster([], ["--max-connections", 2]) as cluster:
        with Wire(cluster.port), Wire(cluster.port) as extra:
            assert sqlstates(extra.greeting) == ["53300"]
        wait_until(admitted, "a free connection")
        with wait_until(lambda: (wire := Wire(cluster.port)) and "Z" in dict(wire.greeting) and wire, "room") as last:
            cluster.coordinator.stop()
            assert sqlstates(last.ask()) == ["57P01"]


@pytest.mark.full
def test_a_silent_client_is_dropped():
    with Cluster([]) as cluster, Wire(cluster.port, login=False) as wire:
        assert sqlstates(wire.ask(b"\0\0")) == ["57014"]
        assert cluster.value("select 1") == 1
