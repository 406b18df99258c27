"""The reference systems. They use vdm_bench as any outside program would."""
