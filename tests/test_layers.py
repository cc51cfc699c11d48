import ast
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import troth

SOURCE = Path(troth.__file__).parent
LAYERS = [
    {"model"},
    {"store"},
    {"render", "capture", "search"},
    {"runtime"},
    {"core"},
    {"ops"},
    {"workflows"},
    {"client", "user", "asynchronous", "__init__"},
    {"cli", "mcp", "web", "hosts", "frameworks", "__main__"},
]


def layer(name):
    return next(depth for depth, names in enumerate(LAYERS) if name in names)


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield node.module


def modules():
    for file in SOURCE.rglob("*.py"):
        yield file, file.relative_to(SOURCE).parts[0].removesuffix(".py")


def test_imports_point_one_way():
    for file, package in modules():
        for name in imports(file):
            if name.split(".")[0] == "troth":
                imported = [*name.split("."), "__init__"][1]
                assert layer(imported) <= layer(package), f"{file} imports {name}"


def imported_when_run(node):
    """Every name that running this can import, in functions too, but not for type checking."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield from imported_when_run(child)


def check_no_circle(sources):
    """Raises a `CycleError` that names the modules. `sources` has the text of each by name."""
    graph = TopologicalSorter()
    for module, text in sources.items():
        for name in imported_when_run(ast.parse(text)):
            imported = name if name in sources else name.rpartition(".")[0]
            if imported in sources:
                graph.add(module, imported)
    graph.prepare()


def test_no_modules_import_each_other_in_a_circle():
    sources = {}
    for file, _ in modules():
        name = ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts)
        sources[name.removesuffix(".__init__")] = file.read_text(encoding="utf-8")
    check_no_circle(sources)


def test_a_circle_behind_a_function_is_found():
    with pytest.raises(CycleError):
        check_no_circle({"p.a": "from p import b", "p.b": "def f():\n from p.a import g"})


def test_only_operations_reach_the_write_path():
    for file, package in modules():
        if package not in ("store", "runtime", "core", "ops", "workflows"):
            assert not {"troth.store.journal", "troth.runtime.writing"} & set(imports(file)), file


def test_the_model_does_no_input_or_output():
    for file, package in modules():
        if package == "model":
            assert not {"os", "io", "pathlib", "socket", "subprocess"} & set(imports(file)), file


def test_git_is_never_started_by_its_bare_name():
    """Windows would run a `git.exe` in the project first. `find_program` gives the real one."""
    for file, _ in modules():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("subprocess."):
                assert not ast.unparse(node.args[0]).startswith("['git'"), file


def test_no_folder_has_more_than_25_modules():
    folders = Counter(file.parent.relative_to(SOURCE) for file, _ in modules())
    assert {folder: count for folder, count in folders.items() if count > 25} == {}
