"""Putting images, or vectors that stand for them, into a collection."""
