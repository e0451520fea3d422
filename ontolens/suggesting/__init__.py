"""`suggest`: annotations proposed from the neighbours of an image."""
