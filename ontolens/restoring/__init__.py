"""Reading an RDF export back: its annotations under their own sources, its judgments and its settings."""
