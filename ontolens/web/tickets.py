"""What a rater holds in place of a pair: it cannot be forged, and tells nothing of the images."""

import hashlib
import hmac
import struct
from typing import NamedTuple

from fastapi import HTTPException
from itsdangerous import BadData, Signer, base64_decode, base64_encode

from complexity.pairs import Drawn
from ontolens.rating.study import Pair

_CONTENT = struct.Struct("<qq?")


class Ticket(NamedTuple):
    id: str
    numbers: tuple[int, int]
    drawn: Drawn

    def pair(self, left: str = "", right: str = "") -> Pair:
        """Only judging needs the names."""
        return Pair(left, right, self.drawn, self.id, self.numbers)


class Tickets:
    """Those of one study."""

    def __init__(self, secret: bytes, study: str) -> None:
        self._secret = secret
        self._signer = Signer(secret, f"ticket {study}", key_derivation="hmac", digest_method=hashlib.sha256)

    @property
    def series(self) -> str:
        """Tells these from the tickets of another study, collection or secret."""
        return self._signer.get_signature("series").decode()[:16]

    def write(self, pair: Pair) -> str:
        assert pair.numbers
        content = self._masked(_CONTENT.pack(*pair.numbers, pair.drawn == "random"), pair.id)
        return self._signer.sign(f"{pair.id}.{base64_encode(content).decode()}").decode()

    def read(self, text: str) -> Ticket:
        try:
            pair_id, content = self._signer.unsign(text.encode(errors="replace")).decode().split(".")
        except BadData:
            raise HTTPException(403, "This pair was not drawn for this study. Reload the page.") from None
        left, right, is_random = _CONTENT.unpack(self._masked(base64_decode(content), pair_id))
        return Ticket(pair_id, (left, right), "random" if is_random else "chosen")

    def _masked(self, content: bytes, pair_id: str) -> bytes:
        """Under a pad that only this pair uses, or the numbers would give away repeats and the order of adding."""
        pad = hmac.digest(self._secret, f"pad {pair_id}".encode(), "sha256")
        return bytes(byte ^ mask for byte, mask in zip(content, pad, strict=False))
