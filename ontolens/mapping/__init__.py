"""Maps of a property over the source that chips were cut from, and where chips lie on it."""
