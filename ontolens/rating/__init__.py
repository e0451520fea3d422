"""Pairwise judgments: reading them, keeping them, and turning them into scores."""
