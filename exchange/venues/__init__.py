"""The mechanisms that a market can run on, one module or package each."""
