"""An auditor that shares no arithmetic with the engine."""
