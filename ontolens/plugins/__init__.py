"""Users' own descriptors and metrics."""
