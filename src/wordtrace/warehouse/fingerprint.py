"""A digest of a function's code and of all that it can reach, which is equal in every process."""

import dis
import hashlib
import importlib.util
import pickle
import sys
import sysconfig
import uuid
from collections.abc import Iterator, Mapping, Set
from dataclasses import Field
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from wordtrace.base.folder import PACKAGE

# The folders whose code lies between a stored value and a measure's result.
NUMERIC_CODE = ("udfs", "warehouse", "ingest/store")
INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def fingerprint(*values: Any) -> str:
    """Comments, blank lines and the file's name have no part in a function's fingerprint."""
    digest = hashlib.sha256()
    for part in _parts(values, {}):
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()[:32]


def text_digest(*values: object) -> str:
    """Quicker than `fingerprint`, for values that their printed form tells apart."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


@cache
def numeric_code() -> str:
    paths = [path for name in NUMERIC_CODE for path in sorted((PACKAGE / name).glob("*.py"))]
    return fingerprint([path.read_bytes() for path in paths])


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[str | bytes]:
    yield type(value).__name__
    if isinstance(value, str | bytes):
        yield value
    elif value is None or isinstance(value, int | float | complex | Path):
        yield repr(value)
    elif isinstance(value, Set):
        yield from sorted(map(fingerprint, value))
    elif isinstance(value, tuple):
        yield str(len(value))
        for item in value:
            yield from _parts(item, seen)
    elif id(value) in seen:  # Functions may call each other, and a list may hold itself.
        yield str(list(seen).index(id(value)))
    else:
        seen[id(value)] = value
        yield from _parts(_contents(value), seen)


def _contents(value: Any) -> Any:
    """What decides how a value behaves."""
    if isinstance(value, list):
        return tuple(value)
    if isinstance(value, Mapping):
        return tuple(value.items())
    if isinstance(value, ModuleType):
        return _module(value)
    if isinstance(value, CodeType):
        return (
            value.co_code,
            value.co_exceptiontable,
            value.co_consts,
            value.co_names,
            value.co_varnames,
        )
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, Field):
        return value.name, value.default, value.default_factory
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, FunctionType | type):
        home, name = sys.modules.get(value.__module__), value.__qualname__
        if home and (getattr(home, name, None) is value or value.__module__ == "builtins"):
            return home, name
        if isinstance(value, FunctionType):
            return _function(value)
        return value.__bases__, {k: v for k, v in vars(value).items() if k not in _OF_ANY_CLASS}
    if inner := getattr(value, "__wrapped__", None) or getattr(value, "fget", None):
        return inner
    if type(value).__module__ not in sys.modules:  # Its class is defined in the model's file.
        return type(value), getattr(value, "__dict__", None)
    try:
        return type(value), pickle.dumps(value, protocol=5)
    except Exception:  # Any object can refuse in its own way. What can't be compared has changed.
        return uuid.uuid4().hex


_OF_ANY_CLASS = (
    *("__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__"),
    *("__annotate_func__", "__annotations_cache__", "__classdictcell__"),
)


def _function(function: FunctionType) -> tuple[Any, ...]:
    used, imported = {}, []
    for instruction in _instructions(function.__code__):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
            used[name] = function.__globals__[name]
        elif instruction.opname == "IMPORT_NAME" and importlib.util.find_spec(name.split(".")[0]):
            imported.append(importlib.import_module(name))
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults = function.__defaults__, function.__kwdefaults__
    return function.__code__, defaults, enclosed, used, imported


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _module(module: ModuleType) -> Any:
    """An installed library counts by its version, and the user's own code by its text."""
    top = module.__name__.partition(".")[0]
    if top == "wordtrace":
        return module.__name__, numeric_code()
    file = getattr(module, "__file__", None)
    if file is None or any(Path(file).is_relative_to(folder) for folder in INSTALLED):
        return module.__name__, str(getattr(sys.modules.get(top), "__version__", ""))
    public = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    return Path(file).read_bytes(), public
