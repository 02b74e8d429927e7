"""Iceberg and Delta tables made from their specifications, with the features that no installable writer has."""
from .checks import holds, refused, run_writer
from .delta import DeltaTable, column
from .iceberg import IcebergTable, bound, field

__all__ = ["DeltaTable", "IcebergTable", "bound", "column", "field", "holds", "refused", "run_writer"]
