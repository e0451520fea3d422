"""Descriptors and exact nearest-neighbour search: arrays in, values out."""
