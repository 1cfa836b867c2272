"""Describes sifted's public names and commands. Run it to record those that the manual shows."""

import dataclasses
import importlib
import inspect
import json
import re
from pathlib import Path

import typer.main

from sifted.cli import build_app

MODULES = ["sifted", *(f"sifted.integrations.{x}" for x in ("sklearn", "langchain", "spark"))]


def parameters_of(function):
    """Each named parameter as [name, kind, default]. The default is None if it is required."""
    return [
        [x.name, x.kind.name, None if x.default is x.empty else repr(x.default)]
        for x in inspect.signature(function).parameters.values()
        if x.kind not in (x.VAR_KEYWORD, x.VAR_POSITIONAL)
    ]


def members_of(cls):
    """The class's own public members and operators: parameters for a method, None for a value."""
    members = {}
    for base in reversed([x for x in cls.__mro__ if x.__module__.startswith("sifted")]):
        for name in vars(base):
            member = getattr(cls, name, None)
            if not name.startswith("_") or name in OPERATORS:
                members[name] = parameters_of(member) if inspect.isroutine(member) else None
    if dataclasses.is_dataclass(cls):
        members |= dict.fromkeys(field.name for field in dataclasses.fields(cls))
    return members


OPERATORS = {
    f"__{name}__"
    for name in ("init", "len", "iter", "getitem", "enter", "exit", "invert", "and", "or")
}


def names_in(module_name):
    module, names = importlib.import_module(module_name), {}
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isclass(value):
            names[name] = None
            names |= {f"{name}.{member}": x for member, x in members_of(value).items()}
        else:
            names[name] = parameters_of(value)
    return names


def commands():
    """For each command, its arguments by position and its options by each spelling."""
    described = {}
    for name, command in typer.main.get_command(build_app()).commands.items():
        entries = described[name] = {}
        arguments = [x for x in command.params if x.param_type_name == "argument"]
        for parameter in command.params:
            spellings = [*parameter.opts, *parameter.secondary_opts]
            if parameter in arguments:
                spellings = [f"argument {arguments.index(parameter) + 1}"]
            for spelling in spellings:
                entries[spelling] = {
                    "flag": bool(getattr(parameter, "is_flag", False)),
                    "repeats": parameter.multiple or parameter.nargs == -1,
                    "required": parameter.required,
                    "default": repr(parameter.default),
                }
    return described


def is_in_manual(name, entry, manual):
    """A class of results is shown by its fields, and not by how it is made."""
    if name.endswith(".__init__"):
        return f"{name.partition('.')[0]}(" in manual
    is_positional = name.startswith("argument") or (isinstance(entry, dict) and entry["required"])
    last = name.rpartition(".")[2]
    return is_positional or last in OPERATORS or re.search(rf"(?<![\w-]){last}(?![\w-])", manual)


if __name__ == "__main__":
    pages = [Path("README.md"), *Path("docs").glob("*.md")]
    manual = " ".join(page.read_text(encoding="utf-8") for page in pages)
    for group, owners in {
        "names": {x: names_in(x) for x in MODULES},
        "commands": commands(),
    }.items():
        for owner, entries in owners.items():
            for name, entry in entries.items():
                if is_in_manual(name, entry, manual):
                    print(json.dumps([group, owner, name, entry]))
