"""Writing a collection out, as a table or as RDF."""

from ontolens.exporting.export import export, export_judgments, graph

__all__ = ["export", "export_judgments", "graph"]
