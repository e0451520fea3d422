"""Marking hits as relevant or irrelevant to a query, for `evaluate`."""
