"""Programs that follow a release keep working: the calls and flags that its manual shows."""

import pytest
import surface
from support import SAVED, records

import sifted

RELEASED = [x for path in SAVED.glob("*/surface.jsonl") for x in records(path.read_text())]


def released(group, owner):
    entries = [(name, entry) for *key, name, entry in RELEASED if key == [group, owner]]
    assert entries
    return entries


@pytest.mark.parametrize("module", surface.MODULES)
def test_released_calls_still_work(module):
    pytest.importorskip(module, exc_type=ImportError)
    current = surface.names_in(module)
    result = sifted.dedupe(["Fever."])
    current |= {f"Duplicates.{name}": None for name in vars(result)}
    for name, parameters in released("names", module):
        assert name in current
        if parameters is None:
            continue
        # CHANGELOG.md has the upgrade step for this default.
        parameters = [x for x in parameters if x[0] != "precision"]
        positional = [x for x in parameters if x[1] != "KEYWORD_ONLY"]
        assert current[name][: len(positional)] == positional, name
        defaults, defaults_now = ({x[0]: x[2] for x in xs} for xs in (parameters, current[name]))
        assert defaults.items() <= defaults_now.items(), name
        assert all(defaults_now[x] is not None for x in defaults_now.keys() - defaults), name


@pytest.mark.parametrize("command", sorted({x[1] for x in RELEASED if x[0] == "commands"}))
def test_released_command_lines_still_parse(command):
    current, entries = surface.commands()[command], released("commands", command)
    for spelling, before in entries:
        now = current[spelling]
        assert (now["flag"], now["default"]) == (before["flag"], before["default"]), spelling
        assert now["repeats"] or not before["repeats"], spelling
        assert before["required"] or not now["required"], spelling
    assert not any(current[x]["required"] for x in current.keys() - dict(entries))
