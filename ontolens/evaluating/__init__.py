"""`evaluate`: how well search finds the relevant images."""
