"""A progress bar for one large file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xl_regress import progress

_LARGE_BYTES = 5_000_000


@contextmanager
def progress_bar(path: Path) -> Iterator[None]:
    if not (sys.stderr.isatty() and path.is_file() and path.stat().st_size > _LARGE_BYTES):
        yield
        return
    from tqdm import tqdm

    with tqdm(desc="Opening", unit=" rows", unit_scale=True, leave=False) as bar:

        def show(step: str, done: int, total: int) -> None:
            if (step, total) != (bar.desc, bar.total):
                bar.set_description_str(step, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        token = progress.listener.set(show)
        try:
            yield
        finally:
            progress.listener.reset(token)
