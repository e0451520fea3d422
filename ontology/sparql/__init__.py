"""SPARQL: reading query text, planning the common filters, and running the rest on Oxigraph."""
