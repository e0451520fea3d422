"""`cache/`: fast forms of what the database holds. Any of it can be deleted at any time."""

# Raise it when any cached file changes in form or meaning. It is part of every seal and checksum, so what
# another layout left counts as damaged, even where two versions of ontolens take turns on one collection.
LAYOUT = 3
