"""A reader of pickles that imports nothing and calls nothing.

Python's own unpickler, even a restricted one, lets a file choose how much memory it allocates and
what it hashes. This one walks the opcodes and builds plain data, in which an object of
any class is only a record of how it would be made.
"""

import pickletools
import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

MAX_OPCODES = 1_000_000

LITERAL = re.compile(r"(SHORT_)?(BIN)?(INT|LONG|FLOAT|UNICODE|STRING|BYTES|BYTEARRAY)\d?")
CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
# Opcodes that take all that follows the last mark, and those that take a number of values.
MARKED = ("TUPLE", "SETITEMS", "APPENDS", "ADDITEMS", "LIST", "DICT", "FROZENSET", "POP_MARK")
COUNTED = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "SETITEM": 2, "APPEND": 1, "POP": 1}
LITERALS = frozenset(op.name for op in pickletools.opcodes if LITERAL.fullmatch(op.name))


@dataclass(frozen=True, eq=False)
class Name:
    """A class or function that the pickle refers to."""

    text: str


@dataclass(eq=False, slots=True)
class Call:
    """A call that the pickle asks for, and that is never made."""

    function: str
    arguments: tuple[Any, ...] = field(repr=False)
    #: The attributes that the result would be given.
    state: Any = field(default=None, repr=False)


def load(data: bytes) -> Any:
    """Raises ValueError, LookupError or TypeError for a malformed pickle."""
    stack: list[Any] = []
    outer: list[list[Any]] = []
    memo: dict[int, Any] = {}
    for opcode, argument, _ in islice(pickletools.genops(data), MAX_OPCODES):
        op = opcode.name
        value: Any = argument
        if op in LITERALS:
            stack.append(value)
        elif op in ("PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE"):
            memo[len(memo) if value is None else value % 2**32] = stack[-1]
        elif op in ("GET", "BINGET", "LONG_BINGET"):
            stack.append(memo[value])
        elif op in CONSTANTS:
            stack.append(CONSTANTS[op])
        elif op == "MARK":
            outer.append(stack)
            stack = []
        elif op in MARKED:
            items, stack = stack, outer.pop()
            _collect(op, items, stack)
        elif op in COUNTED:
            _collect(op, [stack.pop() for _ in range(COUNTED[op])][::-1], stack)
        elif op in ("EMPTY_DICT", "EMPTY_LIST", "EMPTY_SET"):
            stack.append({} if op == "EMPTY_DICT" else [])
        elif op == "GLOBAL":
            stack.append(_name(*value.split(" ", 1)))
        elif op == "STACK_GLOBAL":
            name = stack.pop()
            stack.append(_name(stack.pop(), name))
        elif op in ("REDUCE", "NEWOBJ", "NEWOBJ_EX"):
            if op == "NEWOBJ_EX":
                stack.pop()
            arguments = stack.pop()
            stack.append(_call(stack.pop(), arguments))
        elif op == "BUILD":
            state = stack.pop()
            if isinstance(stack[-1], Call):
                stack[-1].state = state
        elif op == "STOP":
            return stack.pop()
        elif op not in ("PROTO", "FRAME", "BINPERSID"):  # A storage's id stands for the storage.
            raise ValueError(f"it has the opcode {op}")
    raise ValueError(f"it has over {MAX_OPCODES:,} opcodes")


def _collect(op: str, items: list[Any], stack: list[Any]) -> None:
    """Sets become lists, since hashing what a file has made can take for ever."""
    if op.startswith("TUPLE"):
        stack.append(tuple(items))
    elif op in ("LIST", "FROZENSET"):
        stack.append(items)
    elif op.startswith(("APPEND", "ADDITEMS")) and not isinstance(stack[-1], Call):
        list.extend(stack[-1], items)
    elif op.startswith("SETITEM") or op == "DICT":
        if op == "DICT":
            stack.append({})
        if not isinstance(stack[-1], Call):
            pairs = zip(items[::2], items[1::2], strict=True)
            kept = (pair for pair in pairs if _is_name(pair[0]) or isinstance(pair[0], Call))
            dict.update(stack[-1], kept)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) <= 1024


def _name(module: object, name: object) -> Name:
    if not (_is_name(module) and _is_name(name)):
        raise ValueError("a name is not text")
    return Name(f"{module}.{name}")


def _call(function: object, arguments: object) -> Any:
    if not (isinstance(function, Name | Call) and isinstance(arguments, tuple)):
        raise ValueError("a call has no function")
    name = function.text if isinstance(function, Name) else ""
    if name in ("collections.OrderedDict", "collections.defaultdict"):
        return {}
    if name.startswith("torch._utils._rebuild_parameter"):
        return arguments[0]
    return Call(name, arguments)
