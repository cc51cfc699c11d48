"""Where a model's files are. Light to import: `status` asks without loading anything."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from zlib import crc32

from troth.model import NamedTuple
from troth.model.errors import Unavailable
from troth.search.neural import word_table

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NAMED = {"english": DEFAULT_MODEL, "multilingual": MULTILINGUAL}
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class Pin(NamedTuple):
    revision: str
    files: dict[str, tuple[int, str]]  # the size and SHA-256 of each, weights first


# A change on the hub must not change anyone's search results.
PINS = {
    DEFAULT_MODEL: Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            _GRAPHS[0]: (
                22_972_370,
                "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
            ),
            _TOKENIZER: (
                711_661,
                "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            ),
        },
    ),
    MULTILINGUAL: Pin(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {
            "model.safetensors": (
                470_641_600,
                "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            ),
            _TOKENIZER: (
                9_081_518,
                "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            ),
        },
    ),
    RERANKER: Pin(
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        {
            "model.safetensors": (
                90_870_598,
                "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
            ),
            _TOKENIZER: (
                711_396,
                "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            ),
        },
    ),
}


class ModelFiles(NamedTuple):
    weights: str
    tokenizer: str

    def fingerprint(self) -> str:
        """Tells models apart whatever they are called, from samples of their files."""
        digest = 0
        for path in self:
            size = os.path.getsize(path)
            with open(path, "rb", buffering=0) as file:
                for start in range(0, size, max(size // 32, 1024)):
                    file.seek(start)
                    digest = crc32(file.read(1024), digest)
        return f"{os.path.getsize(self.weights):x}-{digest:08x}"


def find(name: str) -> ModelFiles | None:
    """The files of a folder, or of a hub model that was downloaded before and is not cut short."""
    folder = _folder(name)
    if folder is None:
        return None
    for weights in _weight_files(name):
        files = ModelFiles(os.path.join(folder, weights), os.path.join(folder, _TOKENIZER))
        if all(map(os.path.isfile, files)):
            return None if damaged(name, read_all=False) else files
    return None


def fingerprint(name: str) -> str | None:
    """The default model's is known without its files. Another's is None until it is downloaded."""
    if name == DEFAULT_MODEL:
        return word_table.FINGERPRINT
    return files.fingerprint() if (files := find(name)) else None


def _folder(name: str) -> str | None:
    if name not in PINS and os.path.isdir(given := os.path.expanduser(name)):
        return given
    repository = os.path.join(_hub_cache(), "models--" + name.replace("/", "--"))
    if name in PINS:
        return os.path.join(repository, "snapshots", PINS[name].revision)
    try:
        with open(os.path.join(repository, "refs", "main"), encoding="ascii") as ref:
            return os.path.join(repository, "snapshots", ref.read().strip())
    except OSError:
        return None


def damaged(name: str, *, read_all: bool = True) -> list[str]:
    """The files of a pinned model that are there and differ from the pin, by size or by content."""
    found = []
    for file, (size, sha256) in PINS[name].files.items() if name in PINS else ():
        path = os.path.join(_folder(name) or "", file)
        with suppress(FileNotFoundError):
            if os.path.getsize(path) != size or (
                read_all and _sha256(path, os.stat(path).st_mtime_ns) != sha256
            ):
                found.append(path)
    return found


@lru_cache(maxsize=8)
def _sha256(path: str, _modified: int) -> str:
    import hashlib

    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def discard_damaged(name: str) -> None:
    """Remove such files, which the hub's cache would keep for ever, and what was made from them."""
    import shutil

    paths = damaged(name)
    if paths and (files := find(name)):
        shutil.rmtree(derived_path(files.fingerprint()), ignore_errors=True)
    for path in paths:
        for file in (os.path.realpath(path), path):
            with suppress(OSError):
                os.unlink(file)


def fetch(name: str, *, download: bool) -> ModelFiles:
    if problem := runtime_problem():
        raise problem
    files = find(name)
    if files is None and download and (name in PINS or not os.path.isdir(os.path.expanduser(name))):
        discard_damaged(name)
        files = _download(name)
    if files is None:
        raise missing(name)
    return files


def runtime_problem() -> Unavailable | None:
    """Troth is installed without the libraries that run models where they have no build."""
    from importlib.util import find_spec

    if not (absent := [name for name in ("onnxruntime", "tokenizers") if not find_spec(name)]):
        return None
    return Unavailable(
        "model.no_runtime",
        f"Running a model needs {' and '.join(absent)}, which this Python does not have.",
        "Install Troth with its `semantic` extra if there is a build for this system, or with "
        "Python 3.13 (not on musl). Then run `troth session-reindex`.",
    )


def missing(name: str) -> Unavailable:
    if name in NAMED:
        cause = f"Only `troth session-reindex --model` knows the short name {name}."
        return Unavailable("model.missing", cause, f"In a setting, write {NAMED[name]}.")
    return Unavailable(
        "model.missing",
        f"The model {name} is not on this machine, or is damaged.",
        "Try again while online, to download it once."
        if name == RERANKER
        else "Run `troth session-reindex` while online, or set TROTH_MODEL to a folder that "
        "holds tokenizer.json and model.onnx.",
    )


def without(name: str) -> str:
    """What a person loses while this embedding model cannot be run."""
    texts = "memories" if name == DEFAULT_MODEL else "memories and sessions"
    return f"Until then, {texts} are found only by keyword."


def _weight_files(name: str) -> tuple[str, ...]:
    return (next(iter(PINS[name].files)),) if name in PINS else _GRAPHS


def _download(name: str) -> ModelFiles | None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    revision = PINS[name].revision if name in PINS else None

    def get(file: str) -> str:
        return hub.hf_hub_download(name, file, revision=revision, cache_dir=_hub_cache())

    try:
        # A download retries for half a minute; this one request fails at once when offline.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, _TOKENIZER, revision=revision), timeout=5)
        tokenizer = get(_TOKENIZER)
        for weights in _weight_files(name):
            try:
                files = ModelFiles(get(weights), tokenizer)
                return None if damaged(name) else files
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
