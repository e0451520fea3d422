"""Sonar intensity and image complexity: arrays in, values out."""
