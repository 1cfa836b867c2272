"""Files whose names hold a hash of their content."""

import hashlib
from pathlib import Path


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def verified_path(path: Path) -> Path:
    if content_hash(path) not in path.name:
        raise ValueError(f"{path.name} has changed since it was saved")
    return path
