"""From a filter and a query image to ranked hits."""
