"""One run of a plan under SimPy."""
