"""Content hashes, which are put in the names of saved files to detect changes."""

import hashlib
from pathlib import Path


def content_hash(path: Path) -> str:
    """The first 16 hexadecimal digits of the file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def verified_path(path: Path) -> Path:
    """Return `path`, after checking that its name holds the hash of its content."""
    if content_hash(path) not in path.name:
        raise ValueError(f"{path.name} has changed since it was saved")
    return path
