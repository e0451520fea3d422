"""`collection.sqlite`, the only truth about a collection."""
