"""dbt's and DuckDB's errors, in words that say what to do."""

import re
from pathlib import Path
from typing import Any

import yaml

from wordtrace.base.folder import PACKAGE, WAREHOUSE
from wordtrace.warehouse.fingerprint import INSTALLED
from wordtrace.warehouse.project import TOP_FILES, is_ours

HELD = "Could not set lock"
DAMAGE = re.compile(
    "Corrupt database file|Failure while replaying WAL|not a valid DuckDB database"
    f"|Could not read enough bytes from file .*{re.escape(WAREHOUSE)}"
)
# Errors whose traceback tells a user nothing: ours, and those of a disk that fails or is full.
PLAIN_ERROR = re.compile(r"\s*(wordtrace\.errors\.|OSError|sqlite3\.OperationalError)")
FRAME = re.compile(r'^( +)File "(.+)", line .*\n(?:\1 .*\n)*', re.MULTILINE)
MODEL_COPY = re.compile(r"tmp\w{8}\.py")  # dbt runs a Python model from a temporary file.
MORE_MEMORY = "To allow more, set `memory_limit` under `config_options` in profiles.yml."


def is_damage(problem: str) -> bool:
    return DAMAGE.search(problem) is not None


def describe(result: Any) -> str:
    """One of dbt's results that is an error or a failed test."""
    if result.status == "fail" and result.node.resource_type == "test":
        return (
            f"The test {result.node.name} fails on {result.failures} rows. "
            f"This query shows them: {result.node.compiled_path}"
        )
    lines = str(result.message).strip().splitlines()
    if "Traceback" in str(result.message):
        plain = [line for line in lines if PLAIN_ERROR.match(line)]
        lines = [plain[0].split("Error: ", 1)[-1]] if plain else lines
    text = "\n".join(lines)
    if not is_ours(result.node.package_name, result.node.original_file_path):
        text = _own_frames(text, result.node.original_file_path)
    return text if result.node.name in text else f"{result.node.name}: {text}"


def _own_frames(traceback: str, model_file: str) -> str:
    """With only the user's own lines. logs/dbt.log has the libraries' too."""
    libraries = [PACKAGE, *INSTALLED]

    def shown(frame: re.Match[str]) -> str:
        path = Path(frame[2])
        if MODEL_COPY.fullmatch(path.name):
            return frame[0].replace(frame[2], model_file, 1)
        return "" if any(map(path.is_relative_to, libraries)) else frame[0]

    return FRAME.sub(shown, traceback)


def describe_exception(folder: Path, error: BaseException) -> str:
    """What kept dbt from running. It does not say which of a project's top files is not YAML."""
    for path in filter(Path.is_file, (folder / f"{name}.yml" for name in TOP_FILES)):
        try:
            yaml.safe_load(path.read_bytes())
        except yaml.YAMLError:
            return f"{path.name}: {error}"
    return str(error)


def explain(problems: list[str], *, published: bool) -> str:
    text = "\n".join(dict.fromkeys(problem.strip() for problem in problems))
    if HELD in text and not published:
        return (
            f"Another program has {WAREHOUSE} open. Close it, and query through "
            "`wordtrace sql` or wordtrace.connect(), which never block a build."
        )
    opening = (
        "wordtrace's results are published, but some of the study's own dbt files fail."
        if published
        else "The build failed, and the last results stay published."
    )
    hints = [why_absent(table) for table in re.findall(r"a node named '(\w+)'", text)]
    hints.append(MORE_MEMORY if "Out of Memory" in text else None)
    return "\n".join(filter(None, [opening, text, *hints]))


def why_absent(table: str) -> str | None:
    """What to switch on, if this is the mart of an analysis."""
    from wordtrace.study.analyses import ANALYSES

    for name, analysis in ANALYSES.items():
        if table in analysis.tables:
            setting = analysis.setting or f"analyses: [{name}]"
            return f"`{table}` needs `{setting}` in study.yml, then `wordtrace run`."
    return None
