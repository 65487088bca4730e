"""Uses both modules in one interpreter, and checks them against Python."""

import sys

import peaks
import sums

COUNT = 1000


def steps(n: int) -> int:
    taken = 0
    while n > 1:
        n, taken = 3 * n + 1 if n % 2 else n // 2, taken + 1
    return taken


counts = [steps(n) for n in range(1, COUNT + 1)]
expected = sum(counts), max(counts)
got = sums.total(COUNT), peaks.longest(COUNT)
print(f"total {got[0]}, longest {got[1]}:", "ok" if got == expected else f"expected {expected}")
sys.exit(got != expected)
