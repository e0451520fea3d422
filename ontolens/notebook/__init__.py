"""Results as a notebook shows them, and as pandas DataFrames. The result classes import these modules on use."""
