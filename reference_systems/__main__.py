"""For torchrun, which starts a module: `torchrun --nproc-per-node 4 -m reference_systems train ...`."""

from reference_systems.cli.main import main

if __name__ == "__main__":
    main()
