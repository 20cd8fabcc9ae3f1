"""The one reader and the one writer of CSV files."""

LARGEST_FILE = 500_000_000  # Bytes, for every table: scored, read by a scenario, or uploaded.
