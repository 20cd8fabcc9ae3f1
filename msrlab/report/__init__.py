"""Results in words, tables and charts: for the terminal, a page or the dashboard."""
