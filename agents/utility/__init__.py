"""The utilities, one to a module. `registry` says what each provides."""

EXPONENTIAL, LOG = range(2)
