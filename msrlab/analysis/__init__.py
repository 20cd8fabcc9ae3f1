"""What a tape means: pools, explanations, gains and tables."""
