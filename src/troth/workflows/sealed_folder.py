"""A synced folder's files: encrypted for the paired machines, and signed by the one that wrote."""

import base64
import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from msgspec import Struct

from troth.model.errors import Invalid, Unavailable
from troth.render.files import replacing

PAIRING = "pairing.json"  # in the home

_MAGIC = b"troth sync 1\n\0"  # the NUL keeps git from changing line ends
_NAME = re.compile(r"([0-9a-f]{16})\.troth")
_KEY, _SIGNATURE, _NONCE, _SECRET = 32, 64, 12, 20  # bytes


class Incomplete(Exception):
    """A file is not what its machine signed. Most likely it is still being copied."""


class Foreign(Exception):
    """A file is whole, and from a machine that is not paired with this one."""


class Pairing(Struct):
    secret: bytes  # the same on every paired machine
    machine: bytes  # this one's private key
    folders: list[str] = []
    sessions: bool = False

    @property
    def code(self) -> str:
        return "-".join(re.findall("....", base64.b32encode(self.secret).decode()))

    @classmethod
    def new(cls) -> "Pairing":
        return cls(os.urandom(_SECRET), os.urandom(_KEY))

    @classmethod
    def load(cls, home: str) -> "Pairing | None":
        try:
            return msgspec.json.decode(Path(home, PAIRING).read_bytes(), type=cls)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            hint = "Remove it, and pair this machine again with --pair."
            raise Invalid("sync.damaged", f"{Path(home, PAIRING)} is damaged.", hint) from error

    def save(self, home: str) -> None:
        with replacing(Path(home, PAIRING)) as file:
            file.write(msgspec.json.encode(self))


def secret_of(code: str) -> bytes:
    with suppress(ValueError):
        secret = base64.b32decode(re.sub(r"[\s-]", "", code), casefold=True, map01="I")
        if len(secret) == _SECRET:
            return secret
    raise Invalid(
        "sync.bad_code",
        "That is not a pairing code, which has eight groups of four characters.",
        "Run `troth sync FOLDER --code` on a machine that is paired.",
    )


class SealedFolder:
    def __init__(self, folder: Path, pairing: Pairing) -> None:
        self.folder = folder
        self._cipher = ChaCha20Poly1305(HKDF(SHA256(), _KEY, None, _MAGIC).derive(pairing.secret))
        self._signer = Ed25519PrivateKey.from_private_bytes(pairing.machine)
        self._public = self._signer.public_key().public_bytes_raw()
        self.machine = self._public.hex()[:16]

    def machines(self) -> list[str]:
        """A sync service's own copies, such as those of a conflict, have other names."""
        return sorted(found[1] for found in map(_NAME.fullmatch, os.listdir(self.folder)) if found)

    def path(self, machine: str, part: str = "") -> Path:
        return self.folder / (f"{machine}/{part}.troth" if part else f"{machine}.troth")

    def read(self, machine: str, part: str = "") -> bytes:
        try:
            data = self.path(machine, part).read_bytes()
        except FileNotFoundError:
            raise Incomplete from None
        if re.match(rb"troth sync (?!1\n)\d+\n", data):
            message = f"{self.path(machine, part)} was written by a newer Troth."
            raise Unavailable("sync.newer_format", message, "Upgrade Troth on this machine.")
        data = data.removeprefix(_MAGIC)
        public, signature = data[:_KEY], data[_KEY : _KEY + _SIGNATURE]
        sealed = data[_KEY + _SIGNATURE :]
        try:
            Ed25519PublicKey.from_public_bytes(public).verify(signature, sealed)
        except (InvalidSignature, ValueError):
            raise Incomplete from None
        try:
            # Its name and its signer are part of the seal, so it cannot pass for another's.
            bound = public + f"{machine}/{part}".encode()
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], bound)
        except (InvalidTag, ValueError):
            raise Foreign from None

    def write(self, content: bytes, part: str = "") -> None:
        """A file that has this content is left alone, so that nothing is copied for nothing."""
        with suppress(Incomplete, Foreign):
            if self.read(self.machine, part) == content:
                return
        nonce, bound = os.urandom(_NONCE), self._public + f"{self.machine}/{part}".encode()
        sealed = nonce + self._cipher.encrypt(nonce, content, bound)
        (path := self.path(self.machine, part)).parent.mkdir(exist_ok=True)
        with replacing(path) as file:
            file.write(_MAGIC + self._public + self._signer.sign(sealed) + sealed)

    def remove_drafts(self) -> None:
        """One that a killed run left may have words that were erased since."""
        for pattern in (f"{self.machine}.troth.*.part", f"{self.machine}/*.part"):
            for path in self.folder.glob(pattern):
                path.unlink()

    def own_parts(self) -> list[str]:
        return [path.stem for path in (self.folder / self.machine).glob("*.troth")]
