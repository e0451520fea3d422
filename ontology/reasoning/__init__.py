"""Inference: from axioms to rules, and from rules and facts to what follows."""
