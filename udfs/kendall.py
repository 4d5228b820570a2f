"""Counting discordant pairs between ranked rows, exactly and in O(n log n).

Two counting passes turn a pair of rankings into a permutation whose inversions are the discordant
pairs (Knight 1966). A bit set of the values seen so far counts the inversions.
"""

import numpy as np
from numpy import uint64

from wordtrace.udfs.arrays import Array, Floats, Indices
from wordtrace.udfs.intrinsics import N_LANES, get_lane, increment_lanes_below, popcount, zero_lanes
from wordtrace.udfs.jit import kernel, subkernel
from wordtrace.udfs.ranks import Ranking

_ONE = uint64(1)


@subkernel
def _permute(a: Array, b: Array, order_b: Array, items: Array, places: Array, free: Array) -> int:
    """List the items by (a, b), each with its place by (b, a). Returns the pairs tied in both."""
    n = len(a)
    for i in range(n):
        free[i] = i
    for i in range(n):
        item = order_b[i]
        rank = a[item]
        slot = free[rank]
        free[rank] = slot + 1
        items[slot] = item
    for i in range(n):
        free[i] = i
    both = run = 0
    previous = uint64(n)
    for i in range(n):
        rank = b[items[i]]
        slot = free[rank]
        free[rank] = slot + 1
        places[i] = slot
        if rank == previous and a[items[i]] == a[items[i - 1]]:
            run += 1
            both += run
        else:
            run = 0
        previous = uint64(rank)
    return both


@subkernel
def _inversions(places: Array, larger: Array, seen: Array, tree: Array) -> int:
    """Count the larger values before each entry of a permutation, and return the total.

    Each word of `seen` holds 64 values. A binary tree counts by word, up to the level where
    sixteen nodes are left, which one vector addition updates. Up to 1,024 values need no tree.
    """
    n = len(places)
    depth = 0
    while 64 * N_LANES << depth < n:
        depth += 1
    leaves = uint64(N_LANES << depth)
    for i in range(N_LANES << depth):
        seen[i] = tree[2 * i] = tree[2 * i + 1] = 0
    lanes = zero_lanes()
    total = uint64(0)
    for i in range(n):
        place = uint64(places[i])
        word, bit = place >> uint64(6), place & uint64(63)
        bits = seen[word]
        seen[word] = bits | _ONE << bit
        count = popcount(bits >> bit)
        for level in range(depth):
            node = (leaves + word) >> uint64(level)
            count += tree[node ^ _ONE] * (~node & _ONE)
            tree[node] += _ONE
        lane = word >> uint64(depth)
        count += get_lane(lanes, lane)
        lanes = increment_lanes_below(lanes, lane)
        larger[i] = count
        total += count
    return int(total)


def _scratch(ranking: Ranking) -> tuple[Array, Array]:
    width = ranking.rank.shape[1]
    return np.empty((4, width), np.uint32), np.empty((2, width // 16 + 2 * N_LANES), uint64)


@kernel
def _count(
    a: Ranking, left: Indices, b: Ranking, right: Indices, work: Array, sets: Array, out: Floats
) -> None:
    items, places, free, larger, seen, tree = work[0], work[1], work[2], work[3], sets[0], sets[1]
    total = len(places) * (len(places) - 1) / 2
    for pair in range(len(left)):
        i, j = left[pair], right[pair]
        rank, order, ties_a, ties_b, both = a.rank[i], b.order[j], a.ties[i], b.ties[j], 0
        if ties_a or ties_b:
            both = _permute(rank, b.rank[j], order, items, places, free)
        else:
            for k in range(len(places)):
                places[k] = rank[order[k]]
        discordant = _inversions(places, larger, seen, tree)
        surplus = total - ties_a - ties_b + both - 2 * discordant
        out[0, pair] = surplus / np.sqrt((total - ties_a) * (total - ties_b))
        out[1, pair] = (discordant + (ties_a + ties_b) / 2 - both) / total


def tau_and_distance(a: Ranking, left: Indices, b: Ranking, right: Indices) -> Floats:
    """Two rows, tau-b and the Kendall distance, between each a[left[i]] and b[right[i]]."""
    out = np.empty((2, len(left)))
    _count(a, left, b, right, *_scratch(a), out)
    return out


@kernel
def _disagree(a: Ranking, b: Ranking, work: Array, sets: Array, out: Floats) -> None:
    items, places, larger = work[0], work[1], work[3]
    n = len(items)
    for row in range(len(out)):
        x, y = a.rank[row], b.rank[row]
        _permute(x, y, b.order[row], items, places, work[2])
        _inversions(places, larger, sets[0], sets[1])
        start = 0
        while start < n:  # Each run of items that are tied in both lists.
            head, end = items[start], start + 1
            while end < n and x[items[end]] == x[head] and y[items[end]] == y[head]:
                end += 1
            for i in range(start, end):
                # An item has `place − (i − larger)` smaller values after it.
                out[row, items[i]] = 2.0 * larger[i] + places[i] - i - (end - start)
            start = end


@kernel
def _tie_sizes(rank: Array, counts: Array, out: Floats) -> None:
    for row in range(len(rank)):
        for i in range(len(counts)):
            counts[i] = 0
        for i in range(len(counts)):
            counts[rank[row, i]] += 1
        for i in range(len(counts)):
            out[row, i] = counts[rank[row, i]]


def tie_sizes(ranking: Ranking) -> Floats:
    """For each item, how many items have its value, itself included."""
    out = np.empty(ranking.rank.shape)
    _tie_sizes(ranking.rank, np.empty(ranking.rank.shape[1], np.uint32), out)
    return out


def disagreements(a: Ranking, b: Ranking) -> Floats:
    """For each item of each row: its discordant pairs, plus half of those tied in one list only."""
    out = np.empty(a.rank.shape)
    _disagree(a, b, *_scratch(a), out)
    out += (tie_sizes(a) + tie_sizes(b)) / 2
    return out
