"""The tree stays easy to find one's way in."""

import ast
from collections import Counter

from support import ROOT

import sifted

SOURCE = ROOT / "src" / "sifted"


def test_each_class_name_has_one_meaning():
    modules = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py"))
    names = Counter(x.name for module in modules for x in module.body if type(x) is ast.ClassDef)
    assert [name for name, count in names.items() if count > 1] == []


def test_no_module_shadows_a_public_name():
    assert {path.stem for path in SOURCE.iterdir()}.isdisjoint(sifted.__all__)
