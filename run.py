"""Sets sifted up in .venv, then runs something there. It needs only Python 3.11+ and a compiler.

python3 run.py example               fit on the example notes, and compare the example pairs
python3 run.py test [OPTION...]      run the tests; options go to pytest
python3 run.py install [EXTRA...]    only install, with extras from pyproject.toml
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def python(*arguments: str) -> None:
    if status := subprocess.run([PYTHON, *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def install(*extras: str) -> None:
    """Builds and installs, unless this source is installed with these extras already."""
    digest = hashlib.sha256()
    for path in sorted(
        [*ROOT.glob("src/**/*.*"), ROOT / "pyproject.toml", ROOT / "CMakeLists.txt"]
    ):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.name.encode() + path.read_bytes())
    wanted = {digest.hexdigest(), *extras}
    stamp = VENV / "installed.txt"
    if stamp.exists() and wanted <= set(stamp.read_text().split()):
        return
    print("Installing sifted into .venv; the first time takes a minute or two.", file=sys.stderr)
    if not stamp.exists():
        venv.create(VENV, with_pip=True)
    python("-m", "pip", "install", "--quiet", f".[{','.join(extras)}]" if extras else ".")
    stamp.write_text("\n".join(sorted(wanted)))


def example() -> None:
    notes, pairs = "examples/synthetic-notes.csv", "examples/synthetic-pairs.csv"
    for command in (
        f"fit {notes} {pairs} -o build/notes.model",
        f"embed {notes} --model build/notes.model -o build/notes.parquet",
        f"compare {pairs} --model build/notes.model",
    ):
        print(f"\n$ sifted {command}", file=sys.stderr)
        python("-m", "sifted", *command.split())


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("sifted needs Python 3.11 or newer. Run this file with one.")
    job, *rest = sys.argv[1:] or [""]
    if job == "example" and not rest:
        install()
        (ROOT / "build").mkdir(exist_ok=True)
        example()
    elif job == "test":
        install("test")
        python("-m", "pytest", *rest)
    elif job == "install":
        install(*rest)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
