"""Strategies in plain Python, each run as a SimPy process."""
