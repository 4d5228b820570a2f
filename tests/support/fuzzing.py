"""Random damage to a file's bytes."""


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        start, length, new = rng.choice(
            [
                (at, 1, rng.randbytes(1)),
                (at, 1, rng.choice([b"0", b"1", b"9", b"-", b"\0", b"\1"])),
                (at, 4, b"\xff" * 4),
                (at, 8, rng.randbytes(8)),
                (at, rng.randrange(9), b""),
                (at, 0, data[other : other + rng.randrange(9)]),
            ]
        )
        data[start : start + length] = new
    return bytes(data)
