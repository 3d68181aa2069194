# SPDX-License-Identifier: GPL-3.0-or-later
"""An install exports what its headers declare and no more, and its stubs match its modules."""

import ast
import importlib
import re
import subprocess
import sys
from pathlib import Path

from gnuradio import gpufft

PREFIX = Path(sys.argv[1])
# What only our blocks and bindings use is exported, but its headers are not installed.
INTERNAL = Path(__file__).parents[2] / "lib/internal"
PACKAGE = Path(gpufft.__file__).parent


def exported(library):
    (path,) = PREFIX.rglob(library)
    command = ["nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", path]
    return set(subprocess.check_output(command, text=True).splitlines())


def headers(folder):
    return "".join(path.read_text() for path in (PREFIX / "include" / folder).glob("*.h"))


def c_faults():
    text = headers("gpufft") + "".join(path.read_text() for path in INTERNAL.glob("*.h"))
    declared = set(re.findall(r"^GPUFFT_API\b[^;(]*?(\w+)\(", text, re.MULTILINE))
    for names in re.findall(r"^GPUFFT_DATA const \w+ ([^;]+);", text, re.MULTILINE):
        declared.update(re.findall(r"\w+", names))
    for name in declared ^ exported("libgpufft.so"):
        yield f"{name} is {'not exported' if name in declared else 'exported, but in no header'}"


def cxx_faults():
    # That namespace holds what only the bindings use.
    words = {"internal", *re.findall(r"\w+", headers("gnuradio/gpufft"))}
    for symbol in exported("libgnuradio-gpufft.so"):
        match = re.match(r"(?:[\w -]+ (?:for|to) )?gr::gpufft::(\w+)", symbol)
        if not match or match[1] not in words:
            yield f"{symbol} is exported, but in no header"


def keywords(function):
    """The argument names of each overload, from the signatures that pybind11 writes."""
    signatures = re.findall(rf"^(?:\d+\. )?{function.__name__}\((.*)\) ->", function.__doc__, re.M)
    return [
        [
            name
            for name in re.findall(r"(?:^|, )\**(\w+): ", text)
            if not re.match(r"self|arg\d", name)
        ]
        for text in signatures
    ]


def members(stub, classes):
    """A stub's statements, with those of the bases that `classes` holds by name."""
    yield from stub.body
    for base in map(ast.unparse, getattr(stub, "bases", [])):
        if name := re.match(r"_\w+", base):
            yield from members(classes[name[0]], classes)


def stub_faults(scope, stub, path, classes):
    """Compares a module or a class with its stub."""
    body = members(stub, classes)
    named = [
        (getattr(node, "name", None) or ast.unparse(node).split(":")[0], node) for node in body
    ]
    stubbed = [
        (name, node)
        for name, node in named
        if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AnnAssign))
        and (name == "__init__" or not name.startswith("_"))
    ]
    for name in vars(scope).keys() - dict(stubbed).keys():
        if not name.startswith("_"):
            yield f"{path}.{name} has no stub"
    for name, node in stubbed:
        actual = getattr(scope, name, None)
        if actual is None:
            yield f"{path}.{name} is only in the stub"
        elif isinstance(node, ast.ClassDef):
            yield from stub_faults(actual, node, f"{path}.{name}", classes)
        elif isinstance(node, ast.FunctionDef) and callable(actual):
            names = [arg.arg for arg in node.args.args + node.args.kwonlyargs if arg.arg != "self"]
            if names not in keywords(actual):
                yield f"{path}.{name} takes {keywords(actual)}, but its stub says {names}"


def python_faults():
    if not (PACKAGE / "py.typed").exists():
        yield "py.typed is missing"
    for library in PACKAGE.rglob("_*.so"):
        name = library.with_name(library.name.split(".")[0])
        module = ".".join(name.relative_to(PACKAGE.parents[1]).parts)
        stub = ast.parse(name.with_suffix(".pyi").read_text())
        classes = {node.name: node for node in stub.body if isinstance(node, ast.ClassDef)}
        yield from stub_faults(importlib.import_module(module), stub, module, classes)


assert PREFIX in PACKAGE.parents, PACKAGE
faults = [*c_faults(), *cxx_faults(), *python_faults()]
print("\n".join(faults) or "Exports match the headers, and stubs match the modules")
sys.exit(bool(faults))
