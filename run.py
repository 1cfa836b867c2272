"""Install sifted into .venv and run a task there. This needs only Python 3.11+ and a compiler.

python3 run.py example               a short tour on a synthetic ward
python3 run.py test [OPTION...]      run the tests on all cores; options go to pytest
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


def run_python(*arguments: str) -> None:
    """Run the virtual environment's Python, and exit if it fails."""
    status = subprocess.run([PYTHON, *arguments], cwd=ROOT).returncode
    if status:
        sys.exit(status)


def source_hash() -> str:
    """A hash of the files that an installation is built from."""
    digest = hashlib.sha256()
    paths = [*ROOT.glob("src/**/*.*"), ROOT / "pyproject.toml", ROOT / "CMakeLists.txt"]
    for path in sorted(paths):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def install(*extras: str) -> None:
    """Build and install, unless this source is already installed with these extras."""
    wanted = {source_hash(), *extras}
    stamp = VENV / "installed.txt"
    if stamp.exists() and wanted <= set(stamp.read_text().split()):
        return
    print("Installing sifted into .venv; the first time takes a minute or two.", file=sys.stderr)
    if not stamp.exists():
        venv.create(VENV, with_pip=True)
    requirement = f".[{','.join(extras)}]" if extras else "."
    run_python("-m", "pip", "install", "--quiet", requirement)
    stamp.write_text("\n".join(sorted(wanted)))


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("sifted needs Python 3.11 or newer. Run this file with one.")
    task, *arguments = sys.argv[1:] or [""]
    if task == "example" and not arguments:
        install()
        run_python("examples/tour.py")
    elif task == "test":
        install("test")
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # each core runs tests
        run_python("-m", "pytest", "-n", "auto", "--dist", "loadfile", *arguments)
    elif task == "install":
        install(*arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
