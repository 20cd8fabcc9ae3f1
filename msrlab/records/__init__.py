"""Real forecast records: scores, comparisons and sceptics."""
