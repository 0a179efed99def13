"""Imports run one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = [
    {"__main__"},
    {"cli"},
    {"__init__"},
    {"api"},
    {"report"},
    {"runners", "models"},
    {"stages"},
    {"formats"},
    {"options"},
    {"bitmaps", "records", "pool", "progress"},
    {"arrays", "errors", "version", "wording"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports(root):
    for path in (ROOT / root).rglob("*.py"):
        parts = path.relative_to(ROOT / root).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((parts, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                yield from ((parts, [*module.split("."), alias.name]) for alias in node.names)


def test_each_package_imports_only_from_those_below_it():
    edges = {
        (file[1], [*module, "__init__"][1])
        for file, module in imports("etl")
        if module[0] == "tweetetl"
    }
    assert len(edges) > 30
    assert {(a, b) for a, b in edges if a != b and DEPTH[a] >= DEPTH[b]} == set()


def test_only_the_command_line_knows_click():
    assert {file[1] for file, module in imports("etl") if module[0] == "click"} == {"cli"}


def test_the_gazetteer_knows_nothing_of_tweets():
    assert not {module[0] for _, module in imports("gazetteer")} & {"tweetetl", "pyarrow", "pandas"}


def test_data_runs_one_way_through_formats():
    parts = ["sources", "values", "readers", "layouts", "writers"]
    edges = {
        (file[2], module[2])
        for file, module in imports("etl")
        if file[1] == "formats" and module[:2] == ["tweetetl", "formats"] and file[2] in parts
    }
    assert {(a, b) for a, b in edges if a != b and b != "provenance"} == {
        ("readers", "sources"),
        ("readers", "values"),
        ("layouts", "sources"),
        ("layouts", "readers"),
        ("layouts", "values"),
        ("writers", "sources"),
        ("writers", "values"),
    }
