"""Seeded damage to a file."""

import re

NUMBERS = [b"0", b"-1", b"1e999", b"nan", b"4294967297", b"9" * 30, b"0.5", b"", b"null", b"[]", b'"x"', b"{}"]
WORDS = [bytes(4), b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\1\0\0\0", b"\0\0\xc0\x7f"]


def damaged(content, rng):
    """Mostly in the first bytes, where the structure lies."""
    for _ in range(rng.randint(1, 3)):
        at, kind = rng.randrange(max(min(len(content), rng.choice([128, 512, 4096, 10**9])), 1)), rng.random()
        numbers = list(re.finditer(rb"-?\d[\d.]*", content[:4096]))
        if kind < 0.35 and numbers:
            start, end = rng.choice(numbers).span()
            content = content[:start] + rng.choice(NUMBERS) + content[end:]
        elif kind < 0.9:
            new = rng.choice([rng.randbytes(1), rng.choice(WORDS)])
            at -= at % len(new)
            content = content[:at] + new + content[at + len(new) :]
        else:
            content = content[:at] + content[at + rng.choice([1, 40, 10**9]) :]
    return content
