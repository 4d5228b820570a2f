"""A study's folder, and the reading of its study.yml."""

import difflib
import math
import re
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path, PurePath
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from wordtrace.base.folder import STUDY_FILE, Folder, find_study
from wordtrace.base.paths import typed_path, without_folders
from wordtrace.errors import WordtraceError
from wordtrace.study.section import Section
from wordtrace.study.settings import Settings

MAX_EXPANSION = 1_000
MAX_MODELS = 10_000
MAX_ALIASED = 1_000_000  # The characters and values that a file's aliases may stand for.
# What comes along when settings are copied from a page: code fences and no-break spaces.
_PASTED = re.compile(r"^```\w*$|^[ \xa0]+|(?<=[:,-])\xa0", re.MULTILINE)
_BRACES = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}|\{([^{},]+(?:,[^{},]+)+)\}")


@dataclass(frozen=True)
class Study:
    root: Path
    settings: Settings
    text: str
    paths: set[Path] = field(default_factory=set, compare=False)  # All that `path` has given.

    def path(self, written: str) -> Path:
        """Where a path in study.yml points."""
        self.paths.add(path := typed_path(written, self.root))
        return path

    def shareable(self, text: str) -> str:
        return without_folders(text, self.root, self.text)


class _Loader(yaml.BaseLoader):
    """Reads every scalar as text, so that `null`, `no` and `010` stay words."""

    aliased = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Count what aliases stand for, since a short chain of them can stand for gigabytes."""
        alias = self.peek_event() if self.check_event(yaml.AliasEvent) else None
        node = super().compose_node(parent, index)
        waiting = [node] if alias else []
        while waiting:
            part: Any = waiting.pop()
            held = part if isinstance(part, tuple) else part.value
            self.aliased += 1 + len(held)
            if self.aliased > MAX_ALIASED:
                raise WordtraceError(
                    f"{STUDY_FILE}, line {self.line + 1}: its aliases (*name) stand for over "
                    f"{MAX_ALIASED:,} characters. Write the values out, or put words in a file."
                )
            waiting += () if isinstance(held, str) else held
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"`{key.value}` is set twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_study(folder: Folder = ".") -> Study:
    try:
        return _load(find_study(folder))
    except RecursionError:
        raise WordtraceError(f"{STUDY_FILE} nests too deeply. Check its brackets.") from None


def _load(root: Path) -> Study:
    try:
        text = (root / STUDY_FILE).read_text(encoding="utf-8-sig")
        plain = _PASTED.sub(lambda match: " " * len(match[0]), text)
        data = yaml.load(plain, _Loader) or {}
    except UnicodeDecodeError:
        raise WordtraceError(f"{STUDY_FILE} is not UTF-8. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        fix = "Indent with spaces, and put quotes around a value that holds any of : , [ ] { } #"
        line = mark.line + 1 if mark else 1
        raise WordtraceError(f"{STUDY_FILE}, line {line}: {error.problem}. {fix}") from None
    except yaml.YAMLError as error:
        raise WordtraceError(f"{STUDY_FILE}: {str(error).splitlines()[0]}") from None
    origins: list[int] = []
    if isinstance(data, dict) and isinstance(data.get("models"), list):
        written, data["models"] = data["models"], []
        for index, entry in enumerate(written):
            entries = _expand_entry(entry)
            data["models"] += entries
            origins += [index] * len(entries)
            if len(origins) > MAX_MODELS:
                raise WordtraceError(f"{STUDY_FILE} is over the limit of {MAX_MODELS:,} models.")
    try:
        return Study(root, Settings.model_validate(data), text)
    except ValidationError as error:
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        raise WordtraceError(_explain(first, plain, origins)) from None


def brace_choices(text: str) -> list[dict[str, str]]:
    """Every way to fill the `{1..9}` and `{a,b}` in a text; one empty way if it has none."""
    groups: dict[str, Any] = {}
    for match in _BRACES.finditer(text):
        first, last, listed = match.groups()
        if listed:
            groups[match[0]] = [item.strip() for item in listed.split(",")]
        else:
            numbers = range(int(first), int(last) + 1)[: MAX_EXPANSION + 1]
            groups[match[0]] = [str(number).zfill(len(first)) for number in numbers]
    if not 0 < math.prod(map(len, groups.values())) <= MAX_EXPANSION:
        raise WordtraceError(f'{STUDY_FILE}: "{text}" must stand for 1 to {MAX_EXPANSION} names.')
    return [dict(zip(groups, choice, strict=True)) for choice in product(*groups.values())]


def fill_braces(text: str, choice: dict[str, str]) -> str:
    return _BRACES.sub(lambda match: choice.get(match[0], match[0]), text)


def _expand_entry(entry: Any) -> list[Any]:
    if isinstance(entry, str):
        entry = {"checkpoints": entry}
    if not isinstance(entry, dict):
        return [entry]
    source = entry.get("checkpoints") or entry.get("recording") or entry.get("vector_files")
    name = entry.get("name") or (PurePath(source).name if isinstance(source, str) else None)
    if not isinstance(name, str):
        return [entry]
    choices = brace_choices(name)
    for braces in choices[0]:
        varies = any(braces in str(value) for key, value in entry.items() if key != "name")
        if not varies and "tables" not in entry:  # There the name chooses the rows.
            raise WordtraceError(
                f'{STUDY_FILE}: the models "{name}" would all be the same. '
                f"Put {braces} in their `checkpoints` too."
            )
    return [_fill(entry | {"name": name}, choice) for choice in choices]


def _fill(value: Any, choice: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, choice) for key, item in value.items()}
    return fill_braces(value, choice) if isinstance(value, str) else value


def _explain(error: ErrorDetails, text: str, origins: list[int]) -> str:
    place = list(error["loc"])
    if place[:1] == ["models"] and len(place) > 1:
        place[1] = origins[int(place[1])]
    names = [part for part in place if isinstance(part, str)]
    setting = f"`{names[-1]}`" if names else ""
    if error["type"] == "extra_forbidden":
        close = difflib.get_close_matches(names[-1], _setting_names(Section) - {names[-1]}, n=1)
        problem = f"{setting} is not a setting here."
        problem += f" Did you mean `{close[0]}`?" if close else ""
    elif error["type"] == "missing":
        problem = f"{setting} is missing."
    elif error["type"] == "model_type":
        problem = f"{setting} must hold settings, as in `name: value`.".lstrip()
    else:
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        given = f', not "{error["input"]}"' if isinstance(error["input"], str) else ""
        problem = f"{setting} {message}{given}.".lstrip()
    line = f", line {_line_of(place, text)}" if place else ""
    return f"{STUDY_FILE}{line}: {problem}"


def _setting_names(section: type[Section]) -> set[str]:
    return set(section.model_fields).union(*map(_setting_names, section.__subclasses__()))


def _line_of(place: list[int | str], text: str) -> int:
    node = marked = yaml.compose(text, _Loader)
    for part in place:
        if isinstance(node, yaml.MappingNode):
            marked, node = next((kv for kv in node.value if kv[0].value == part), (marked, None))
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            marked = node = node.value[part]
    return marked.start_mark.line + 1 if marked else 1
