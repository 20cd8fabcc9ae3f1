"""From a scenario file to a plan that is ready to run."""
