"""Choosing among a run's steps."""

import numpy as np

from wordtrace.study.models import LogSteps


def choose(steps: list[int], setting: str | list[int] | LogSteps) -> list[int]:
    """Those of these sorted steps that a model's `steps` selects."""
    if isinstance(setting, list):
        return [step for step in steps if step in setting]
    if isinstance(setting, LogSteps):
        return log_spaced(steps, setting.log)
    return steps[-1:] if setting == "final" else steps


def log_spaced(steps: list[int], count: int) -> list[int]:
    """`count` of these steps, the first and last among them, spread evenly in log(1 + step)."""
    if count >= len(steps):
        return steps
    logs, chosen = np.log1p(steps), [0]
    for left in range(count - 1, 0, -1):
        start = chosen[-1] + 1
        aim = logs[chosen[-1]] + (logs[-1] - logs[chosen[-1]]) / left
        chosen.append(start + int(np.abs(logs[start : len(steps) - left + 1] - aim).argmin()))
    return [steps[index] for index in chosen]
