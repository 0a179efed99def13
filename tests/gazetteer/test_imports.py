"""The package's imports run one way: building, then lookup, reading, resolving and the rest."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import tweetetl_gazetteer

PACKAGE = tweetetl_gazetteer.__name__
ROOT = Path(tweetetl_gazetteer.__file__).parent


def import_graph():
    """Each module, and those of the package that it imports: in functions and for types too."""
    files = {}
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT.parent).with_suffix("").parts
        files[".".join(parts).removesuffix(".__init__")] = path
    graph = {module: set() for module in files}
    for module, path in files.items():
        parent = ".".join(path.relative_to(ROOT.parent).parts[:-1])
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), parent)
                names = [f"{source}.{alias.name}" for alias in node.names]
                graph[module] |= {name if name in files else source for name in names}
    return {module: imported & files.keys() for module, imported in graph.items()}


def layer(module):
    if module == PACKAGE:
        return "public"
    name = module.split(".")[1]
    return name if name in ("building", "lookup", "reading", "resolving") else "shared"


def test_building_imports_lookup_and_never_the_reverse():
    edges = {(layer(a), layer(b)) for a, imported in import_graph().items() for b in imported}
    assert {(a, b) for a, b in edges if a != b} == {
        ("public", "building"),
        ("public", "lookup"),
        ("public", "resolving"),
        ("public", "shared"),
        ("building", "lookup"),
        ("building", "shared"),
        ("building", "reading"),
        ("lookup", "reading"),
        ("reading", "shared"),
        ("lookup", "resolving"),
        ("lookup", "shared"),
        ("resolving", "shared"),
    }


def test_there_is_no_import_cycle():
    # Raises CycleError, which names the modules.
    TopologicalSorter(import_graph()).prepare()


def test_every_public_name_can_be_imported():
    for name in tweetetl_gazetteer.__all__:
        assert hasattr(tweetetl_gazetteer, name), name
