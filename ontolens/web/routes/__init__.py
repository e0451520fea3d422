"""One module for each part of the app. Each has a `router`."""
