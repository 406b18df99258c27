"""Word vectors grounded in visual context."""
