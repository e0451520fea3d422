"""Giving images their annotations, from tables, RDF files and edits."""
