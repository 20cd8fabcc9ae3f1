"""The compiled crowd, served in bursts between SimPy events."""
