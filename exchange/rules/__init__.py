"""What the exchange applies to every order."""
