"""Entries, their checks, and boards."""
