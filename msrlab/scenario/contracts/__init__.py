"""The keys of contracts, sharing and meetings, and their part of the plan."""
