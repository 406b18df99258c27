"""Benchmark folders: finding, installing, building and sealing them."""
