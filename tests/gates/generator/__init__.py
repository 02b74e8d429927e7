"""Seeded random tables, placements, settings and queries."""
