"""The quadratic market scoring rule (Brier 1950; Hanson 2003)."""
