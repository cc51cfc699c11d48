"""Where a model's files are. Light to import: hooks and `status` ask without loading anything."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from troth.model.errors import Unavailable

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    weights: str
    tokenizer: str

    def fingerprint(self) -> str:
        """Tells models apart whatever they are called, from samples: hooks cannot read it all."""
        digest = 0
        for path in self:
            size = os.path.getsize(path)
            with open(path, "rb", buffering=0) as file:
                for start in range(0, size, max(size // 32, 1024)):
                    file.seek(start)
                    digest = crc32(file.read(1024), digest)
        return f"{os.path.getsize(self.weights):x}-{digest:08x}"


def find(name: str) -> ModelFiles | None:
    """The files of a folder, or of a hub model that was downloaded before."""
    folder = os.path.expanduser(name)
    if not os.path.isdir(folder):
        repository = os.path.join(_hub_cache(), "models--" + name.replace("/", "--"))
        try:
            with open(os.path.join(repository, "refs", "main"), encoding="ascii") as ref:
                folder = os.path.join(repository, "snapshots", ref.read().strip())
        except OSError:
            return None
    for weights in _weight_files(name):
        files = ModelFiles(os.path.join(folder, weights), os.path.join(folder, _TOKENIZER))
        if all(map(os.path.isfile, files)):
            return files
    return None


def fetch(name: str, *, download: bool) -> ModelFiles:
    files = find(name)
    if files is None and download and not os.path.isdir(os.path.expanduser(name)):
        files = _download(name)
    if files is None:
        raise missing(name)
    return files


def missing(name: str) -> Unavailable:
    return Unavailable(
        "model.missing",
        f"The model {name} is not on this machine.",
        "Try again while online, to download it once."
        if name == RERANKER
        else "Run `troth session-reindex` while online, or set TROTH_MODEL to a folder that "
        "holds tokenizer.json and model.onnx.",
    )


def _weight_files(name: str) -> tuple[str, ...]:
    return ("model.safetensors",) if name == RERANKER else _GRAPHS


def _download(name: str) -> ModelFiles | None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    try:
        # A download retries for half a minute; this one request fails at once when offline.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, _TOKENIZER), timeout=5)
        tokenizer = hub.hf_hub_download(name, _TOKENIZER, cache_dir=_hub_cache())
        for weights in _weight_files(name):
            try:
                return ModelFiles(
                    hub.hf_hub_download(name, weights, cache_dir=_hub_cache()), tokenizer
                )
            except hub.errors.RemoteEntryNotFoundError:
                continue
    except Exception as error:  # the hub's HTTP client, and so its errors, vary by release
        raise missing(name) from error
    return None


def int8_scale(width: int) -> float:
    """A unit vector's parts are rarely six times their root mean square."""
    return 127 * max(float(width**0.5) / 6, 1)


def derived_path(fingerprint: str, *names: str) -> str:
    """Where things computed from a model alone are kept, for every home to share."""
    return os.path.join(_hub_home(), "assets", "troth", fingerprint, *names)


def derived(fingerprint: str, name: str, fill: Callable[[str], object]) -> str | None:
    """A folder that `fill` writes once, whole or not at all. None where nothing can be kept."""
    folder = derived_path(fingerprint, name)
    if os.path.isdir(folder):
        return folder
    from tempfile import TemporaryDirectory

    with suppress(OSError):  # a read-only cache, or another process was first
        os.makedirs(derived_path(fingerprint), exist_ok=True)
        with TemporaryDirectory(dir=derived_path(fingerprint)) as scratch:
            os.mkdir(draft := os.path.join(scratch, name))
            fill(draft)
            for entry in os.scandir(draft):
                with open(entry, "r+b") as file:
                    os.fsync(file.fileno())
            os.rename(draft, folder)
    return folder if os.path.isdir(folder) else None


def _hub_home() -> str:
    """The hub client's own rule, repeated because importing the client takes longer than a hook."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return os.path.expanduser(os.environ.get("HF_HOME") or os.path.join(caches, "huggingface"))


def _hub_cache() -> str:
    return os.path.expanduser(os.environ.get("HF_HUB_CACHE") or os.path.join(_hub_home(), "hub"))
