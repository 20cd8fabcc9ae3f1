"""The shipped scenarios and the data that they read."""
