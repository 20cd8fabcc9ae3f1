"""The people: beliefs, utility, strategies and arrivals."""
