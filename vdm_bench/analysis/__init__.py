"""Intervals, paired tests, slices and audits."""
