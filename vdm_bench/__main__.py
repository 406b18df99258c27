from vdm_bench.cli.main import main

main()
