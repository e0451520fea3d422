"""The vocabulary, RDF in and out, inference, SPARQL and the filter planner: triples in, values out."""
