"""Word-vector evaluation."""
