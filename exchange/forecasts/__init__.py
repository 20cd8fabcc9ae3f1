"""The mathematics of forecasts: scores, divergences, pools and evidence."""
