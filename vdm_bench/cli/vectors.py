from vdm_bench.cli.common import command_group

app = command_group("Score word vectors.")
