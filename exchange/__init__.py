"""The institution: market makers, contracts, rules, the ledger and the tape."""
