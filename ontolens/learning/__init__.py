"""`learn`: a distance fitted to the annotations."""
