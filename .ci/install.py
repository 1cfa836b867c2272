"""Installs sifted into a clean environment outside the checkout, and runs the main job there.

python .ci/install.py [wheel] [sdist] [git] [no-compiler]
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def check(way, scratch):
    venv.create(scratch / "venv", with_pip=True)

    def python(*arguments, **variables):
        command = [scratch / "venv/bin/python", *arguments]
        subprocess.run(command, cwd=scratch, env=os.environ | variables, check=True)

    source = f"git+{ROOT.as_uri()}"
    if way != "git":
        # The wheel is built from the source archive, so that checks the archive's content too.
        only = [] if way == "wheel" else ["--sdist"]
        tools = str(scratch / "tools")
        python("-m", "pip", "install", "--quiet", "--target", tools, "build")
        python("-m", "build", "--quiet", *only, "--outdir", scratch, ROOT, PYTHONPATH=tools)
        (source,) = scratch.glob("*.whl" if way == "wheel" else "*.tar.gz")
    missing = {"CXX": "no-such-compiler"} if way == "no-compiler" else {}
    python("-m", "pip", "install", "--quiet", "--no-compile", source, **missing)
    python(ROOT / ".ci/main_job.py", "NumPy" if missing else "compiled")
    if way == "wheel":
        python("-m", "pip", "install", "--quiet", "--no-compile", f"{source}[databases,documents]")
        python(ROOT / ".ci/main_job.py", "compiled", "databases", "documents")


for way in sys.argv[1:] or ["wheel"]:
    if way not in ("wheel", "sdist", "git", "no-compiler"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        check(way, Path(folder))
    print(f"Installed and ran: {way}")
