"""The correctness gates: many queries, placements and settings, each against single-process DuckDB."""
