"""`[study.adapt]`: settings from which no party gains by changing alone."""
