"""Reading other traders' signals off the tape."""
