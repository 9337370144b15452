"""Where a report is written."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import Path

from xl_regress.errors import FileError


def beside(source: Path, folder: Path | None = None, taken: Collection[Path] = ()) -> Path:
    """NAME_regression.xlsx, or the next free name like it."""
    suffix = ".xlsm" if source.suffix.lower() == ".xlsm" else ".xlsx"
    names = (f"{source.stem}_regression{f'_{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(p for name in names if not (p := (folder or source.parent) / name).exists() and p not in taken)


def source_stem(output: Path) -> Path | None:
    """For a path that `beside` could have chosen, its source's path with no suffix."""
    match = re.fullmatch(r"(.+)_regression(?:_\d+)?", output.stem)
    return output.with_name(match[1]) if match else None


def check_output(path: Path, suffix: str, source: Path | None, force: bool) -> None:
    """`suffix` is what the workbook's content calls for; Excel refuses a file whose name says otherwise."""
    if not path.suffix:
        raise FileError(f'There is no folder "{path}". Make it first, or give a file name that ends in {suffix}.')
    if path.suffix.lower() != suffix:
        why = ", because the workbook can hold macros" * (suffix == ".xlsm")
        raise FileError(f'The name "{path.name}" must end in {suffix}{why}.')
    if source and path.exists() and path.samefile(source):
        raise FileError(f'"{path}" is the input. To add the report to it, use --in-place.')
    if path.exists() and not force:
        raise FileError(f'"{path}" exists. Choose another name, or replace it with --force.')
