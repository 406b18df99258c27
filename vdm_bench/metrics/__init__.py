"""One module per metric, and the two protocols."""
