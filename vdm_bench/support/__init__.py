"""Folders, atomic files, progress and the cache."""
