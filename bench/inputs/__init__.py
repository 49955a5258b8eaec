"""Seeded input tables."""
