"""Predicting complexity, or any numeric property, from what images look like."""
