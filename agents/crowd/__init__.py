"""Compiled strategies, served in bursts between SimPy events."""
