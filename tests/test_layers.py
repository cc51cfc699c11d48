import ast
from pathlib import Path

import troth

SOURCE = Path(troth.__file__).parent
LAYERS = [
    {"model"},
    {"store"},
    {"render", "capture", "search"},
    {"runtime"},
    {"core"},
    {"ops", "workflows"},
    {"client", "__init__"},
    {"cli", "mcp", "web", "hosts", "__main__"},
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


def test_only_operations_reach_the_write_path():
    for file, package in modules():
        if package not in ("store", "runtime", "core", "ops", "workflows"):
            assert not {"troth.store.journal", "troth.runtime.writing"} & set(imports(file)), file


def test_the_model_does_no_input_or_output():
    for file, package in modules():
        if package == "model":
            assert not {"os", "io", "pathlib", "socket", "subprocess"} & set(imports(file)), file
