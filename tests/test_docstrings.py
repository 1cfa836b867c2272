"""Each public call documents its parameters and has an example, and the examples run."""

import importlib
import inspect
import re

import pytest
import surface
from support import run_example

import sifted

# Their examples need a Spark session, so tests/integrations/test_spark.py runs them.
SPARK = "sifted.integrations.spark"


def public_calls():
    """Each function, class and method by its name, for the modules that can be imported."""
    calls = {}
    for module_name in surface.MODULES:
        try:
            module = importlib.import_module(module_name)
        except ImportError:
            continue
        for name in surface.names_in(module_name):
            owner, _, member = name.partition(".")
            value = getattr(module, owner)
            value = getattr(value, member, None) if member else value
            is_call = inspect.isclass(value) or inspect.isroutine(value)
            if is_call and value.__module__.startswith("sifted") and not member.startswith("_"):
                calls[f"{module_name}.{name}"] = value
    return calls


CALLS = public_calls()


@pytest.mark.parametrize("name", CALLS)
def test_parameters_are_documented_and_there_is_an_example(name):
    call = CALLS[name]
    docstring = inspect.getdoc(call) or ""
    assert ">>>" in docstring
    if inspect.isclass(call) and issubclass(call, Exception):
        return
    listed = " ".join(re.findall(r"^ +([*\w, ]+):", docstring, re.MULTILINE))
    if call is sifted.Duplicates:  # only `dedupe` makes one
        return
    parameters = {parameter[0] for parameter in surface.parameters_of(call)} - {"self"}
    assert parameters <= set(re.findall(r"\w+", listed))


@pytest.mark.parametrize("name", [name for name in CALLS if not name.startswith(SPARK)])
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_example(CALLS[name])
