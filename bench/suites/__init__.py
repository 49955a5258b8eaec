"""A module for each suite, which prints its part of the report."""
