"""The `vdm-baselines` command: parse, call, print."""
