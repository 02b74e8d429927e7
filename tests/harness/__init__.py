"""Runs real Skein processes and holds their answers against single-process DuckDB."""
from .cluster import Cluster
from .compare import Mismatch
from .dataset import Dataset
from .oracle import Oracle, OracleError
from .process import Process, free_port, wait_until
from .project import BINARY, CACHE, ROOT
from .session import Hang, Session
from .store import keep_off_aws

__all__ = [
    "BINARY", "CACHE", "ROOT", "Cluster", "Dataset", "Hang", "Mismatch", "Oracle", "OracleError", "Process",
    "Session", "free_port", "wait_until",
]

keep_off_aws()
