"""What the names of branches, folders and repositories say about training steps."""

import json
import re
from collections.abc import Iterable

from wordtrace.errors import WordtraceError

# step1000, global_step1000, checkpoint-500, ckpt_359, stage1-step300-tokens1B, step_20k, chck_10M.
# Trainer writes to tmp-checkpoint-N before it renames the folder.
STEP_NAME = re.compile(
    r"(?!tmp-|\.)(?P<run>.*[-_])?(?P<word>(?:steps?|checkpoint|ckpt|chck|iter)[-_=]?)"
    r"(?P<step>[0-9]{1,15})(?P<rest>(?P<thousands>[kMB])?(?:[-_].*|\.(?:pth?|ckpt|safetensors))?)",
    re.IGNORECASE,
)
# What changes from step to step in the names of one run: the epoch, and Lightning's metrics.
COUNTS = re.compile(r"(epoch(?=[-_]?\d)|(?:epoch|loss|acc|accuracy|ppl)=)[-_]?[\d.]+")
TOKENS = re.compile(r"tokens([0-9]{1,6}(?:\.[0-9]+)?)([MBT])")
UNITS = {"": 1, "K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}

PYTHIA = r"EleutherAI/pythia-[\d.]+[mb](-deduped)?(-v0)?(-(data-|weight-)?seed\d+)?"
LAST_STEP = {PYTHIA: 143_000}
TOKENS_PER_STEP = {
    PYTHIA: 2_097_152,
    r"HuggingFaceTB/SmolLM2-135M-intermediate-checkpoints": 1_048_576,
    r"HuggingFaceTB/SmolLM2-360M-intermediate-checkpoints": 1_572_864,
    r"HuggingFaceTB/SmolLM2-1\.7B-intermediate-checkpoints": 2_097_152,
    r"HuggingFaceTB/SmolLM3-3B-checkpoints": 2_359_296,
}


def step_in(name: str, pattern: str | None = None) -> int | None:
    """The step that a name gives, by the study's pattern or else by the usual forms."""
    if pattern is None:
        usual = STEP_NAME.fullmatch(name)
        return _scaled(usual["step"], usual["thousands"]) if usual else None
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise WordtraceError(f"`pattern: {pattern}` is no regular expression: {error}.") from None
    if not compiled.groups:
        raise WordtraceError(rf"`pattern: {pattern}` needs a group for the step, as in step(\d+).")
    if not (match := compiled.fullmatch(name)):
        return None
    if not (digits := re.fullmatch(r"([0-9]{1,15})([kKMB]?)", match[1] or "")):
        raise WordtraceError(
            f"The first group of `pattern: {pattern}` must be the step, "
            f'but in "{name}" it is "{match[1] or ""}".'
        )
    return _scaled(digits[1], digits[2])


def counts_steps(name: str) -> bool:
    """Whether a name calls its number a step. That of ckpt_3.pt may be an index."""
    return bool((usual := STEP_NAME.fullmatch(name)) and usual["word"].lower().startswith("step"))


def _scaled(digits: str, unit: str | None) -> int:
    return min(int(digits) * UNITS[(unit or "").upper()], 2**63 - 1)


def counts_words(name: str) -> bool:
    """BabyLM's checkpoints are named by the words seen."""
    return bool(re.fullmatch(r"chck_\d+[kMB]", name))


def stage(name: str) -> str | None:
    """What the names of one run's steps have in common. None for a name of no usual form."""
    return re.sub(r"stage\d+", "stage", _run(name)) if STEP_NAME.fullmatch(name) else None


def steps_among(names: Iterable[str], pattern: str | None, source: str) -> dict[int, str]:
    """The names that are steps, in order. Names from different runs are never merged."""
    steps = {name: step for name in sorted(names) if (step := step_in(name, pattern)) is not None}
    by_step: dict[int, str] = {}
    for name, step in steps.items():
        if (other := by_step.setdefault(step, name)) != name:
            raise _choose(f'"{other}" and "{name}" of {source} are both step {step}', list(steps))
    # A later stage restarts the count, whether or not one of its numbers meets an earlier one.
    if pattern is None and not _is_one_run([by_step[step] for step in sorted(by_step)]):
        raise _choose(f"{source} holds several runs or stages", list(steps))
    return dict(sorted(by_step.items()))


def _is_one_run(names: list[str]) -> bool:
    """Names in the order of their steps. Stages are one run only where the count runs on."""
    runs = [_run(name) for name in names]
    return len(set(map(stage, names))) <= 1 and runs == sorted(runs)


def last_step(repo: str) -> int | None:
    """The step of a repository's `main`, where that is known."""
    return _look_up(LAST_STEP, repo) or step_in(repo.rpartition("/")[2])


def tokens_seen(repo: str, name: str, step: int) -> int | None:
    if named := TOKENS.search(name):
        return round(float(named[1]) * UNITS[named[2]])
    rate = 1 if counts_words(name) else _look_up(TOKENS_PER_STEP, repo)
    return None if rate is None else step * rate


def _look_up(table: dict[str, int], repo: str) -> int | None:
    return next((n for form, n in table.items() if re.fullmatch(form, repo, re.IGNORECASE)), None)


def _run(name: str) -> str:
    match = STEP_NAME.fullmatch(name)
    return COUNTS.sub(r"\1", match["run"] or "") if match else ""


def unread_numbers(names: list[str], source: str) -> WordtraceError:
    patterns = sorted({_pattern_for(name, exact_width=False) for name in names})
    lines = "".join(f"\n  pattern: {_quoted(pattern)}" for pattern in patterns[:20])
    return WordtraceError(
        f"{source} has names with numbers that may be steps, such as {min(names)}. In study.yml, "
        f"take its last model alone with `steps: final`, or these steps with one of:{lines}"
    )


def _choose(problem: str, names: list[str]) -> WordtraceError:
    patterns = {_pattern_for(name, exact_width=False) for name in names}
    if len(patterns) == 1:
        patterns = {_pattern_for(name, exact_width=True) for name in names}
    lines = "".join(f"\n  pattern: {_quoted(pattern)}" for pattern in sorted(patterns)[:20])
    return WordtraceError(
        f"{problem}. Make each a model of its own in study.yml, with one of these lines:{lines}"
    )


def _pattern_for(name: str, exact_width: bool) -> str:
    """A pattern for the names that differ from this one only in their step and tokens."""
    match = STEP_NAME.fullmatch(name)
    if not (digits := match or re.search(r"(?P<step>\d+)(?P<thousands>)(?!.*\d)", name)):
        return _escape(name)
    start, stop = digits.span("step")
    width = f"{{{stop - start}}}" if exact_width else "+"
    unit = digits["thousands"] or ""
    before, after = (
        r"tokens[\d.]+[MBT]".join(map(_escape, TOKENS.split(part)[::3]))
        for part in (name[:start], name[stop + len(unit) :])
    )
    return rf"{before}(\d{width}{unit}){after}"


def _escape(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")


def _quoted(text: str) -> str:
    return json.dumps(text) if "'" in text else f"'{text}'"
