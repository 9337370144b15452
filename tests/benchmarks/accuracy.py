"""Correct digits on NIST's linear sets: python -m tests.benchmarks.accuracy"""

import tempfile
from pathlib import Path

from tests.conftest import REFERENCE
from tests.core.test_nist import LINEAR, linear_digits

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in LINEAR:
            coef, se, _ = linear_digits(REFERENCE, Path(scratch), name)
            print(f"{name:<10} coefficients {coef:4.1f}   standard errors {se:4.1f}")
