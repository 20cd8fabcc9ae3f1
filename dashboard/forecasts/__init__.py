"""The parts of the Forecasters view."""
