"""WordNet 3.0, shipped with the package."""
