"""Bilateral business in a run: its processes, summary, tables, metrics and report."""
