"""Fitting a crowd to the log of real markets, by simulated moments."""
