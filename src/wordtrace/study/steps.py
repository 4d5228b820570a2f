"""Thinning a run's steps."""

import numpy as np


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
