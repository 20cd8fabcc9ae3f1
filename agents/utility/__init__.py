"""The utilities, one to a module."""
