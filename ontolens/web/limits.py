"""What the server refuses. docs/server.md states each of these."""

MOST_ADDRESS_BYTES = 60_000
MOST_BODY_BYTES = 2**20
MOST_SILENT_SECONDS = 30  # In the middle of a body.
MOST_LISTED = 1000  # Hits or images in one answer.
MOST_UPLOAD_BYTES = 64 * 2**20
MOST_UPLOAD_PIXELS = 25_000_000
MOST_KEPT_UPLOAD_BYTES = 512 * 2**20
MOST_KEPT_UPLOADS = 1000
MOST_UNDOS = 20
MOST_COMPARED_PAIRS = 100_000_000  # Queries times images. Past it, a model comparison samples its queries.
LONGEST_TIMEOUT = 86_400
