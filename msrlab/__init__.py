"""A market-scoring-rule exchange simulator."""
