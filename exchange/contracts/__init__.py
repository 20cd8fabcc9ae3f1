"""Bilateral contracts on forecasts."""
