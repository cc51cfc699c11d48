"""How entries and texts are hashed, and how the head is signed."""

import hashlib
import os
from functools import lru_cache

from troth.model import NamedTuple
from troth.model.errors import Unavailable

GENESIS = "0" * 64


class Entry(NamedTuple):
    seq: int
    at: int
    actor: str
    action: str
    body: str
    hash: str = ""

    def hashed(self, previous: str) -> str:
        # No field but the last can hold a newline, so the encoding is unambiguous.
        line = f"{previous}\n{self.seq}\n{self.at}\n{self.actor}\n{self.action}\n{self.body}"
        return hashlib.sha256(line.encode()).hexdigest()


def digest(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}\n{text}".encode()).hexdigest()[:32]


def head_message(seq: int, entry_hash: str) -> bytes:
    return f"troth head\n{seq}\n{entry_hash}".encode()


def signed_by(public_key: str, message: bytes, signature: str) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(bytes.fromhex(signature), message)
    except (InvalidSignature, TypeError, ValueError):
        return False
    return True


class Signer:
    """The home's Ed25519 key, which stays outside the database."""

    def __init__(self, path: str, *, create: bool) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        # Each write checks the head that the one before it signed.
        self.sign_message = lru_cache(maxsize=1)(self._sign_message)
        try:
            if create and not os.path.exists(path):
                _write_new_key(path)
            with open(path, encoding="utf-8-sig") as file:
                self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(file.read()))
        except (OSError, ValueError) as error:
            raise Unavailable(
                "journal.no_signing_key",
                f"The signing key {path} is missing or unreadable.",
                "Restore it from a backup, or point TROTH_SIGNING_KEY_FILE at it. If it is lost, "
                "run `troth rebuild --new-key`.",
            ) from error

    @property
    def public_key(self) -> str:
        return self._key.public_key().public_bytes_raw().hex()

    def sign(self, seq: int, entry_hash: str) -> str:
        """Ed25519 is deterministic, so signing again also checks a signature."""
        return self.sign_message(head_message(seq, entry_hash))

    def _sign_message(self, message: bytes) -> str:
        return self._key.sign(message).hex()


def _write_new_key(path: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(os.urandom(32).hex() + "\n")
        file.flush()
        os.fsync(file.fileno())
