"""What the server refuses. docs/server.md states each of these."""

MOST_ADDRESS_BYTES = 60_000
MOST_BODY_BYTES = 2**20
MOST_UPLOAD_BYTES = 64 * 2**20
LONGEST_TIMEOUT = 86_400
