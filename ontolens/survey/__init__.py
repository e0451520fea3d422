"""Survey files: mosaics, side-scan recordings and arrays, read window by window and placed on the ground."""
