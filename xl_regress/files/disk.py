"""Reading a file whole, and writing one so that it is either complete or untouched."""

import errno
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from xl_regress.errors import FileError
from xl_regress.files.package import MAX_UNPACKED

_IN_USE = "is open in another program, such as Excel. Close it there and try again."


class Source(NamedTuple):
    path: Path
    data: bytes
    stamp: tuple[int, int]

    def is_at(self, path: Path) -> bool:
        return path.exists() and self.path.exists() and path.samefile(self.path)


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def read(path: Path) -> Source:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise FileError("That is a folder. Name the files in it, as in *.xlsx.")
        if status.st_size > MAX_UNPACKED:
            raise FileError(f"The file is over the limit of {MAX_UNPACKED // 10**9} GB.")
        data = path.read_bytes()
    except FileNotFoundError:
        raise FileError("There is no such file.") from None
    except PermissionError:
        raise FileError(f"The file may not be read, or it {_IN_USE}") from None
    except OSError as error:
        raise FileError(f"The file cannot be read: {error.strerror}.") from None
    if not data.strip():
        raise FileError("The file is empty.")
    return Source(path, data, _stamp(status))


def _check_free(path: Path) -> None:
    """Excel and LibreOffice each leave a lock file beside an open workbook."""
    for lock in (f"~${path.name}", f".~lock.{path.name}#"):
        if path.with_name(lock).exists():
            raise FileError(f'"{path.name}" {_IN_USE} If it is not open, delete the hidden file "{lock}".')
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise FileError(f'"{path.name}" is read-only. Write a copy with -o.')


def write(path: Path, fill: Callable[[IO[bytes]], None], source: Source | None = None) -> None:
    """Fill a temporary file beside `path`, then swap it in. A copy of `source` is no more readable than it."""
    path = path.resolve()
    temporary = path.with_name(f".xl-regress-{os.urandom(4).hex()}.tmp")
    try:
        if exists := path.exists():
            _check_free(path)
        mode = stat.S_IMODE((path if exists else source.path).stat().st_mode) if exists or source else 0o666  # type: ignore[union-attr]
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode & 0o666 | 0o600)) as file:
            fill(file)
            file.flush()
            os.fsync(file.fileno())
        if exists:
            temporary.chmod(mode)
        if source and source.is_at(path) and _stamp(path.stat()) != source.stamp:
            raise FileError(f'"{path.name}" was changed by another program meanwhile. Nothing was written; try again.')
        temporary.replace(path)
    except PermissionError:
        raise FileError(f'"{path.name}" may not be written here, or it {_IN_USE}') from None
    except OSError as error:
        why = "the disk is full" if error.errno in (errno.ENOSPC, errno.EFBIG) else str(error.strerror).lower()
        raise FileError(f'"{path}" could not be written: {why}. Nothing was changed.') from None
    finally:
        if os.path.exists(temporary):
            temporary.unlink()
