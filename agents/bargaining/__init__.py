"""How two agents agree on a contract."""
