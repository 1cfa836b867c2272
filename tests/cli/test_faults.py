"""Commands in their own process: stopped by a signal, out of disk, or given oversized input."""

import gzip
import os
import signal
import struct
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from support import NOTES, PAIRS

import sifted
from sifted.runtime import limits

resource = pytest.importorskip("resource")


@pytest.fixture(autouse=True)
def _heeds_ctrl_c():
    """A shell starts a background job, such as a test run, with SIGINT or SIGHUP ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    earlier_hangup = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, earlier_hangup)
    signal.signal(signal.SIGINT, earlier)


def start(command, folder, **resource_limits):
    def set_limits():
        for name, size in resource_limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (size, size))

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    arguments = [sys.executable, "-m", "sifted", *command.split()]
    return subprocess.Popen(arguments, cwd=folder, env=environment, preexec_fn=set_limits, **pipes)


def error_line(process):
    (line,) = process.communicate(timeout=120)[1].splitlines()
    assert process.returncode == 1
    return line


def visible_files(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.fixture
def folder(tmp_path, glove, corpus):
    sifted.Embedder(glove).save(tmp_path / "model")
    (tmp_path / "pairs.csv").write_text("left,right\n" + "we enjoy,w1 w2\n" * 400_000)
    return tmp_path


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_the_earlier_output(folder, stop):
    (folder / "out.csv").write_text("earlier")
    with start("compare pairs.csv --model model -o out.csv", folder) as process:
        while not any(path.stat().st_size for path in folder.glob(".out*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode in (-stop, 128 + stop)
    assert (folder / "out.csv").read_text() == "earlier"
    assert visible_files(folder) == {"model", "pairs.csv", "out.csv"}
    assert stop == signal.SIGKILL or not list(folder.glob(".*"))
    assert all(path.stat().st_mode & 0o077 == 0 for path in folder.glob(".*"))
    sifted.cohort(["Fever."], "fever").write(folder / "out.csv")
    assert not list(folder.glob(".*"))


def test_the_draft_of_a_running_command_is_left_alone(folder):
    with start("compare pairs.csv --model model -o out.csv", folder) as process:
        while not list(folder.glob(".out*/*")):
            time.sleep(0.01)
        sifted.cohort(["Fever."], "fever").write(folder / "out.csv")
        assert (process.communicate()[1], process.returncode) == (
            "Wrote 400,000 pairs to out.csv\n",
            0,
        )


@pytest.mark.parametrize(
    "command",
    [
        "changes notes.csv --within id --order id --condensed out.csv",
        "cohort notes.csv --find fever --report out.html",
        "dedupe notes.csv --report out.html",
    ],
)
def test_a_closed_pipe_does_not_stop_a_file(tmp_path, command):
    rows = "".join(f"{id},A fever since Monday.\n" for id in range(9000))
    (tmp_path / "notes.csv").write_text(f"id,text\n{rows}")
    with start(command, tmp_path) as process:
        process.stdout.readline()
        process.stdout.close()
        assert "9,000" in process.stderr.read()
    assert process.returncode == 0
    assert "fever" in (tmp_path / command.split()[-1]).read_text()


WORKERS_SCRIPT = """
import os, sys, time
from sifted.errors import SiftedError
from sifted.runtime import processes
processes._TASK_ITEMS = 1
parent = os.getpid()
def work(texts):
    if os.getpid() != parent:
        print(os.getpid(), flush=True)
    time.sleep(0.05 if os.getpid() == parent else 600)
    return texts
try:
    list(processes.map_texts(work, ["a"] * 4000, str, 2))
except SiftedError as error:
    sys.exit(str(error))
"""


@pytest.mark.parametrize("victim", ["parent", "worker"])
def test_no_process_outlives_a_kill(victim):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WORKERS_SCRIPT], **pipes) as parent:
        worker = int(parent.stdout.readline())
        os.kill(parent.pid if victim == "parent" else worker, signal.SIGKILL)
        _, said = parent.communicate(timeout=120)  # the pipes close when every worker has exited
    if victim == "worker":
        assert said.startswith("A worker process was killed")
        assert len(said.splitlines()) == 1


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_the_quota_of_a_container_limits_the_threads(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr("sifted.kernel._CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert sifted.Embedder().threads == expected


@pytest.mark.parametrize(
    "command",
    [
        "embed pairs.csv --column left --model model -o out.npy",
        "embed pairs.csv --column left --model model -o out.parquet",
        f"compare {PAIRS} -o out.csv",
        f"compare {PAIRS} -o out.xlsx",
        f"dedupe {NOTES} -o out.parquet",
        "export model -o out.bin",
        "export model -o out",
        f"index {NOTES} -o out",
    ],
    ids=lambda command: f"{command.split()[0]} {command.split()[-1]}",
)
def test_a_full_disk_leaves_nothing(folder, command):
    """A limit on file size makes a write fail, as a full disk would."""
    assert "space" in error_line(start(command, folder, FSIZE=2000))
    assert {path.name for path in folder.iterdir()} == {"model", "pairs.csv"}


def test_a_closed_pipe_ends_quietly(folder):
    with start("compare pairs.csv --model model", folder) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode


def write_sparse(path, start):
    """A sparse file: longer than the limit for a text, but taking no disk space."""
    with path.open("wb") as file:
        file.write(start.ljust(8192, b"a"))
        file.truncate(20 * limits.MAX_TEXT_CHARACTERS)


def write_zip_bomb(path):
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(b"a\n" * 10_000_000) * 500)
        return
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive,
        archive.open("xl/sharedStrings.xml", "w") as file,
    ):
        file.writelines([b"a" * 10_000_000] * 30)


FASTTEXT = struct.pack(
    "<2i12id3iq", 793712314, 12, 300, *[1] * 7, 2**31 - 1, 3, 6, 1, 0, 1, 1, 0, 1
)
OVERSIZED_FILES = {
    "a.txt": (lambda path: write_sparse(path, b""), "longer than the limit"),
    "a.csv": (lambda path: write_sparse(path, b'id,text\n1,"'), "longer than the limit"),
    "a.json": (lambda path: write_sparse(path, b'["'), "longer than the limit"),
    "a.jsonl": (lambda path: path.write_text('{"text":' + "[" * 10**6), "nests deeper"),
    "b.json": (lambda path: path.write_text(f'[{{"a":{"[" * 200}{"]" * 200}}}]'), "nests deeper"),
    "a.txt.gz": (write_zip_bomb, "unpacks to over"),
    "a.zip": (write_zip_bomb, "unpacks to over"),
    "a.xlsx": (write_zip_bomb, "unpacks to over"),
    "a.vec": (lambda path: path.write_text("99999999999 3\na 1 2 3\n"), "the limits are"),
    "b.vec": (lambda path: write_sparse(path, b""), "a line of over"),
    "a.bin": (lambda path: path.write_bytes(b"1 999999\na " + bytes(99)), "the limits are"),
    "b.bin": (lambda path: path.write_bytes(FASTTEXT), "the limits are"),
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_oversized_input_is_refused_without_using_much_memory(tmp_path, name):
    write, message = OVERSIZED_FILES[name]
    write(tmp_path / name)
    given = f"{NOTES} --vectors {name}" if name.endswith((".vec", ".bin")) else name
    assert message in error_line(start(f"fit {given} -o model", tmp_path, DATA=1_000_000_000))
    assert visible_files(tmp_path) == {name}


def test_the_library_refuses_too_long_a_text(model):
    with pytest.raises(sifted.SiftedError, match="longer than the limit"):
        model.encode(["a", "a" * (limits.MAX_TEXT_CHARACTERS + 1)])


def test_an_interrupted_embed_leaves_vectors_and_model_that_match(cli, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("No fever.\n")
    cli("embed a.txt -o out.npy")
    (tmp_path / "a.txt").write_text("A dry cough.\nA swollen knee.\n")
    save = sifted.Embedder.save

    def save_and_interrupt(model, folder):
        save(model, folder)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(sifted.Embedder, "save", save_and_interrupt)
    cli("embed a.txt -o out.npy", status=130)
    assert len(np.load("out.npy")) == sifted.load("out.npy.model").info()["texts"] == 2
