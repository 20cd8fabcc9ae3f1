"""Bilateral business in words and tables, for the terminal and the dashboard."""
