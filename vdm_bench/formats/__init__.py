"""Readers, writers and schemas of the files that vdm-bench defines."""
