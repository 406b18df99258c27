from vdm_bench.cli.common import command_group

app = command_group("Train word vectors grounded in visual context.")
