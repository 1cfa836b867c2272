import csv
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import pytest
from browser import browser, visit  # noqa: F401
from hypothesis import HealthCheck, settings
from sources import postgres_programs, postgres_server
from support import EXAMPLES, MINILM, ROOT, SHORTHAND, WORDS, write_glove

import sifted
from sifted.cli import run
from sifted.embedding.vectors import load_table
from sifted.runtime import processes

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Compiled vocabularies stay out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", huggingface_hub.constants.HF_HOME)  # which would move too
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public evaluation data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def notes():
    with (EXAMPLES / "synthetic-notes.csv").open(encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def shorthand():
    return SHORTHAND.read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="session")
def pairs():
    """The example pairs: left texts, right texts and gold scores."""
    with (EXAMPLES / "synthetic-pairs.csv").open(encoding="utf-8") as file:
        _, left, right, gold = zip(*list(csv.reader(file))[1:], strict=True)
    return list(left), list(right), np.array(gold, float)


@pytest.fixture(scope="session")
def default_table():
    return load_table("default", lowercase=True)


@pytest.fixture(scope="session")
def minilm_table():
    try:
        return load_table(MINILM, lowercase=True)
    except sifted.SiftedError as error:
        if "hub did not give" not in str(error):
            raise
        pytest.skip(f"needs {MINILM} from the Hugging Face hub")


@pytest.fixture(scope="session")
def model(default_table, notes):
    """Shared between tests, so never to be fitted again."""
    return sifted.Embedder(default_table).fit(notes)


@pytest.fixture(scope="session")
def vectors():
    """Random vectors for WORDS, with the common direction that real ones have."""
    return (np.random.default_rng(0).normal(size=(len(WORDS), 12)) + 0.7).astype(np.float32)


@pytest.fixture(scope="session")
def glove(vectors, tmp_path_factory):
    return write_glove(tmp_path_factory.mktemp("glove") / "vectors.txt", WORDS, vectors)


@pytest.fixture(scope="session")
def corpus():
    """Sentences of WORDS, the first of which are the most frequent."""
    random = np.random.default_rng(1)
    p = 1 / np.arange(1, len(WORDS) + 1)
    return [
        " ".join(random.choice(WORDS, random.integers(3, 12), p=p / p.sum())) for _ in range(200)
    ]


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. A str is split at spaces; a Path or a list is not."""
    monkeypatch.chdir(tmp_path)

    def call(*parts, status=0):
        lists = (
            [p] if isinstance(p, Path) else p.split() if isinstance(p, str) else p for p in parts
        )
        arguments = [str(x) for part in lists for x in part]
        outcome = Outcome(run(arguments), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return call


@pytest.fixture(scope="session")
def postgres():
    if not postgres_programs():
        pytest.skip("needs PostgreSQL's server programs")
    with postgres_server() as url:
        yield url


@pytest.fixture
def only_workers(monkeypatch):
    """Small inputs go to worker processes too, and this process takes no task from them."""
    monkeypatch.setattr(processes, "_TASK_CHARACTERS", 100)
    monkeypatch.setattr(processes, "_QUEUED_TASKS_PER_WORKER", 1000)
    monkeypatch.setattr(processes, "_has_started", lambda trial: True)
