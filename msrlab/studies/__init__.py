"""Many runs of one scenario, with error bars."""
