"""The secret behind tokens and tickets. It outlives the server, so that links survive a restart."""

import hashlib
import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs

_SECRET_BYTES = 32


class Keys:
    """Kept in the user's own state folder and not in the collection, so a copy that is passed on opens nothing."""

    def __init__(self, collection: Path, *, renew: bool) -> None:
        folder = platformdirs.user_state_path("ontolens") / "keys"
        file = folder / hashlib.sha256(os.fsencode(collection)).hexdigest()[:32]
        self.secret = b""
        self.trouble: str | None = None
        """Why the secret could not be kept."""
        if not renew:
            with suppress(OSError):
                self.secret = file.read_bytes()
        if len(self.secret) != _SECRET_BYTES:
            self.secret = secrets.token_bytes(_SECRET_BYTES)
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                file.touch(mode=0o600)
                file.write_bytes(self.secret)
            except OSError as error:
                self.trouble = (
                    f"Cannot write {file}: {error.strerror}. The token and links will not outlive this server."
                )
                if renew:
                    self.trouble += " Earlier ones may work again after a restart."

    def _token(self, purpose: str) -> str:
        return hmac.new(self.secret, purpose.encode(errors="replace"), "sha256").hexdigest()[:32]

    @property
    def owner_token(self) -> str:
        return self._token("owner")

    def rater_token(self, study: str) -> str:
        return self._token(f"rater {study}")
