"""Roles and privileges, against a real PostgreSQL."""
import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from harness import Cluster
from harness.postgres import Postgres
from harness.users import set_user

ACL = r"\w*=[\w*]+/\w+(\n\w*=[\w*]+/\w+)+"  # PostgreSQL sorts some lists by OID


def steps():
    lines = Path(__file__).with_name("roles.sql").read_text().splitlines()
    return [line.split(": ", 1) for line in lines if line and not line.startswith("--")]


class Server:
    def __init__(self, stack, port):
        self.stack, self.port, self.connections, self.warnings = stack, port, {}, []

    def conninfo(self, role):
        return f"host=127.0.0.1 port={self.port} dbname=postgres user={role} password=pw"

    def outcome(self, role, text):
        if text.startswith("\\"):
            done = subprocess.run(["psql", "-X", "-A", self.conninfo(role), "-c", text], capture_output=True, text=True,
                                  env={**os.environ, "PGTZ": "UTC"})
            return re.sub(ACL, lambda found: "\n".join(sorted(found[0].split("\n"))), done.stdout + done.stderr)
        if role not in self.connections:
            connection = psycopg.connect(self.conninfo(role), autocommit=True, prepare_threshold=None)
            connection.add_notice_handler(lambda notice: self.warnings.append((notice.severity, notice.sqlstate)))
            self.connections[role] = self.stack.enter_context(connection)
        self.warnings.clear()
        try:
            cursor = self.connections[role].execute(text.encode())
        except psycopg.Error as error:
            return error.sqlstate
        warnings = {sqlstate for severity, sqlstate in self.warnings if severity == "WARNING"}
        return cursor.statusmessage, warnings, cursor.fetchall() if cursor.description else None


@pytest.mark.full
def test_statements_about_roles_do_what_they_do_in_postgresql(tmp_path):
    state, data = tmp_path / "state", tmp_path / "data"
    data.mkdir()
    set_user(state, "boss", "pw")
    with Postgres() as postgres, ExitStack() as stack:
        postgres.execute("create user boss superuser password 'pw'")
        cluster = stack.enter_context(Cluster([data], ["--state", state], conninfo="user=boss password=pw"))
        ours, theirs = Server(stack, cluster.port), Server(stack, postgres.port)
        differences = []
        for role, text in steps():
            got, expected = ours.outcome(role, text), theirs.outcome(role, text)
            if got != expected:
                differences.append(f"{role}: {text}\n  Skein:      {got}\n  PostgreSQL: {expected}")
        assert not differences, "\n".join(differences)
