"""The launch script and the tutorial, against a real sshd on loopback."""
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, ROOT, Cluster, Process, free_port, wait_until

pytestmark = pytest.mark.full

HOSTS = ["alpha", "beta"]


@pytest.fixture
def site(tmp_path):
    """An environment in which ssh reaches HOSTS: one sshd, with a home folder for each of them."""
    port, programs = free_port(), tmp_path / "bin"
    programs.mkdir()
    (programs / "skein").symlink_to(BINARY)
    (programs / "skein-launch").symlink_to(ROOT / "scripts/launch")
    for name in ["ssh", "scp"]:
        (programs / name).write_text(f'#!/bin/sh\nexec {shutil.which(name)} -F {tmp_path}/ssh_config "$@"\n')
        (programs / name).chmod(0o755)
    for key in ["host_key", "user_key"]:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    (tmp_path / "known_hosts").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host_key.pub').read_text()}")
    homes = "".join(f"Host {host}\nSetEnv TEST_HOME={tmp_path}/homes/{host}\n" for host in HOSTS)
    (tmp_path / "ssh_config").write_text(f"""{homes}Host closed\nPort {free_port()}
        Host *
        HostName 127.0.0.1
        Port {port}
        IdentityFile {tmp_path}/user_key
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile {tmp_path}/known_hosts""")
    (tmp_path / "sshd_config").write_text(f"""ListenAddress 127.0.0.1:{port}
        HostKey {tmp_path}/host_key
        AuthorizedKeysFile {tmp_path}/user_key.pub
        AuthenticationMethods publickey
        PidFile none
        StrictModes no
        Subsystem sftp /usr/lib/openssh/sftp-server
        AcceptEnv TEST_HOME
        ForceCommand cd "$TEST_HOME" && PATH={programs}:$PATH sh -c "$SSH_ORIGINAL_COMMAND"
        """)
    for host in HOSTS:
        (tmp_path / "homes" / host).mkdir(parents=True)
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    server = Process("sshd", ["/usr/sbin/sshd", "-D", "-e", "-f", tmp_path / "sshd_config"], tmp_path / "sshd.log", {})
    server.start()
    try:
        wait_until(lambda: "Server listening" in server.log() or server.died, "sshd")
        assert server.running, server.log()
        yield {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"}
    finally:
        server.kill()
        for record in tmp_path.glob("homes/*/.local/state/skein/*.pid"):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{int(record.read_text())}/cwd").startswith(str(tmp_path)):
                    os.kill(int(record.read_text()), signal.SIGKILL)


def launch(site, action, hosts, *flags):
    done = subprocess.run([ROOT / "scripts/launch", action, hosts, "--", *flags], env=site, capture_output=True,
                          text=True, timeout=120)
    return done.returncode, done.stdout + done.stderr


def test_workers_are_started_checked_and_stopped(site, tmp_path):
    for index, host in enumerate(HOSTS):
        (tmp_path / "homes" / host / "it's $data").mkdir()
        (tmp_path / "homes" / host / "it's $data" / f"t{index}.csv").write_text(f"a\n{index}\n")
    hosts = tmp_path / "hosts"
    hosts.write_text("alpha  # named after its host\n\nbeta w1 --threads 3\n")
    with Cluster([]) as cluster:
        flags = ["--coordinator", f"127.0.0.1:{cluster.cluster_port}", "--data", "it's $data", "--threads", "1"]
        status, report = launch(site, "start", hosts, *flags)
        assert (status, report.count("started as process")) == (0, 2), report
        for name in ["alpha", "w1"]:
            cluster.wait_state(name, "up")
        assert cluster.rows("from t0, t1") == [(0, 1)]
        assert cluster.rows("select threads from skein.workers order by name") == [(1,), (3,)]
        assert launch(site, "start", hosts, *flags)[1].count("already running") == 2
        assert launch(site, "status", hosts)[0] == 0
        assert launch(site, "stop", hosts) == (0, "alpha on alpha: stopped\nw1 on beta: stopped\n")
        cluster.wait_state("w1", "down")
        assert launch(site, "status", hosts) == (1, "alpha on alpha: not running\nw1 on beta: not running\n")


def test_each_failure_is_reported_with_its_host(site, tmp_path):
    hosts = tmp_path / "hosts"
    hosts.write_text("alpha --memory lots\nclosed\n")
    status, report = launch(site, "start", hosts, "--data", ".")
    assert status == 1 and re.search(r'alpha: did not start.*"lots".*closed on closed: .*refused', report, re.DOTALL)
    hosts.write_text("alpha\nbeta alpha\n")
    status, report = launch(site, "start", hosts)
    assert status == 2 and "hosts:2: a second worker named alpha" in report


def tutorial_script():
    """Its commands, on loopback and free ports, each followed by a check of any output that it shows."""
    text = (ROOT / "docs/tutorial.md").read_text()
    text = re.sub(r"## A bucket\n.*?\n## ", "## ", text, flags=re.DOTALL)  # tests/store has that part
    for written, used in {"head.example.com": "localhost", "0.0.0.0": "127.0.0.1", "5433": free_port(),
                          "7400": free_port()}.items():
        text = text.replace(written, str(used))
    steps = re.findall(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL)
    assert sum(bool(shown) for _, shown in steps) >= 3
    for commands, shown in steps:
        check = f"diff <({commands}) <(printf %s {shlex.quote(shown)})"
        # A reader gives the workers a moment.
        yield f"until {check}; do [ $SECONDS -lt 100 ]; sleep 0.2; done" if shown else commands


def test_the_tutorial(site, tmp_path):
    (tmp_path / "work").mkdir()
    with open(tmp_path / "output", "w") as output:
        shell = subprocess.Popen(["bash", "-ex", "-c", "\n".join(tutorial_script())], cwd=tmp_path / "work",
                                 env={**site, "SKEIN_HTTP": "127.0.0.1:0", "PSQLRC": os.devnull},
                                 stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
    try:
        assert shell.wait(300) == 0, (tmp_path / "output").read_text()[-3000:]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    assert "FRAG" in (tmp_path / "output").read_text()
