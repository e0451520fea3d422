"""Simulated images for trying ontolens. Nothing here is real data, and every table says so."""
