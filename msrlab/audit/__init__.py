"""The auditor rebuilds a run from its tape, and shares no arithmetic with the engine."""
