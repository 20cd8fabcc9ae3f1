"""How a built-in attacker chooses its push."""
