"""Each way to install Skein answers the demo query outside the checkout, for a user who is not root."""
import os
import shutil
import subprocess

import pytest

from harness import ROOT
from harness.postgres import unprivileged, unprivileged_folder

pytestmark = pytest.mark.full


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=1200, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def home():
    folder = unprivileged_folder()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return run(ROOT / "scripts/package", tmp_path_factory.mktemp("packages")).split()


def check_installed(prefix, home):
    (home / "scripts").mkdir()
    shutil.copy(ROOT / "scripts/demo", home / "scripts")
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home), "SKEIN": str(prefix / "bin/skein")}
    user = {"env": environment, "cwd": home, **unprivileged()}
    assert f"libduckdb.so => {prefix}/" in run("ldd", prefix / "bin/skein", **user)
    shown = run(home / "scripts/demo", **user)
    assert "w1:sinks=1,sources=2" in shown and "(6 rows)" in shown
    assert "start|status|stop" in run(prefix / "bin/skein-launch", "--help", **user)
    assert list(prefix.glob("share/man/man1/skein.1*")) and (prefix / "share/doc/skein/docs/tutorial.md").exists()


def test_the_tarball_works_wherever_it_is_put(packages, home):
    (home / "some place").mkdir()
    run("tar", "-xf", packages[0], "-C", home / "some place", "--strip-components=1")
    check_installed(home / "some place", home)


def test_the_debian_package(packages, home):
    root = home / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    run("dpkg", f"--root={root}", f"--log={home}/dpkg.log", "--force-depends,not-root,script-chrootless,bad-path",
        "--install", packages[1])
    assert "libpq5" in run("dpkg-deb", "--field", packages[1], "Depends")
    check_installed(root / "usr", home)
    for role in ["coordinator", "worker"]:
        unit = (root / f"lib/systemd/system/skein-{role}.service").read_text()
        assert f"ExecStart=/usr/bin/skein {role} --config /etc/skein/skein.conf\n" in unit
    run(root / "usr/bin/skein", "user", "add", "ada", "--config", root / "etc/skein/skein.conf",
        "--state", home / "state", input="password\n")


def test_a_clone_of_a_git_url_that_is_then_removed(home):
    clone = home / "clone"
    run("git", "clone", ROOT.as_uri(), clone)
    # Optimising would take minutes, and changes nothing about installing.
    run(clone / "scripts/build", f"-Dprefix={home}/prefix", "-Dbuildtype=plain", "skein",
        env={**os.environ, "CCACHE_NOHASHDIR": "1"})
    run("meson", "install", "-C", clone / "build")
    shutil.rmtree(clone)
    check_installed(home / "prefix", home)
