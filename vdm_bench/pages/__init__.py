"""The error report and the static site."""
