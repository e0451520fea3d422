"""`cache/`: fast forms of what the database holds. Any of it can be deleted at any time."""
