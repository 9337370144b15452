"""Finds what keeps the add-in from working, and the cure for each fault."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xl_regress.excel.build import built_for
from xl_regress.excel.machine import ISOLATED, MAC, WINDOWS, Machine, script_path

_REINSTALL = "Close Excel and run `xl-regress addin install`."
_TRIAL = "import xlwings, xl_regress.udfs as f; print(f.REG_SLOPE([1, 3, 5, 7], [0, 1, 2, 3]))"
_SECURITY_KEYS = (
    r"Software\Policies\Microsoft\Office\16.0\Excel\Security",
    r"Software\Microsoft\Office\16.0\Excel\Security",
)
_TRUST_SETTINGS = {
    "DisableAllAddins": "Disable all Application Add-ins",
    "RequireAddinSig": "Require Application Add-ins to be signed by Trusted Publisher",
}


class Fault(NamedTuple):
    cause: str
    cure: str

    def __str__(self) -> str:
        return f"{self.cause}\nCure: {self.cure}"


def examine(machine: Machine, addin: Path) -> tuple[bool, str]:
    """Whether all is well, and a report for the user."""
    faults = list(_addin_faults(machine, addin))
    if machine.system == WINDOWS:
        faults += [*_store_faults(), *_trust_faults()]
    if faults:
        return False, "\n\n".join(map(str, faults))
    return True, (
        f"No fault found.\nAdd-in: {addin}\nPython: {machine.python}\n"
        f"xl-regress {machine.xl_regress}, xlwings {machine.xlwings}"
    )


def _addin_faults(machine: Machine, addin: Path) -> Iterator[Fault]:
    if not addin.exists():
        yield Fault(f"The add-in is not installed: there is no {addin}.", _REINSTALL)
        return
    if _downloaded(addin):
        yield Fault(f"Windows blocks {addin} as a downloaded file.", _REINSTALL)
    if machine.system == MAC and not script_path().exists():
        yield Fault(f"The script that starts Python is missing: {script_path()}.", _REINSTALL)
    built = built_for(addin)
    if built is None:
        yield Fault(f"{addin} is damaged, or was not made by xl-regress.", _REINSTALL)
    elif not Path(built.python).exists():
        yield Fault(f"Python has moved: the add-in looks for it at {built.python}.", _REINSTALL)
    elif Path(built.python) != Path(machine.python):
        yield Fault(f"The add-in uses {built.python}, but this is {machine.python}.", _REINSTALL)
    else:
        yield from _python_faults(machine, built)


def _python_faults(machine: Machine, built: Machine) -> Iterator[Fault]:
    for name, then, now in (
        ("xlwings", built.xlwings, machine.xlwings),
        ("xl-regress", built.xl_regress, machine.xl_regress),
    ):
        if then != now:
            yield Fault(f"The add-in was built for {name} {then}, but {now} is installed.", _REINSTALL)
    missing = [dll for dll in map(built.dll, (64, 32)) if not dll.exists()]
    if machine.system == WINDOWS and built.xlwings == machine.xlwings and missing:
        yield Fault(
            f"xlwings' DLL is not found: there is no {missing[0]}.",
            f"Close Excel, run `pip install --force-reinstall --no-deps xlwings=={machine.xlwings}`, "
            "then `xl-regress addin install`.",
        )
    if problem := _trial_problem(built.python):
        yield Fault(
            f"Python cannot fit a line when started as Excel starts it: {problem}",
            "Install xl-regress again with pip, then run `xl-regress addin install`.",
        )


def _trial_problem(python: str) -> str:
    try:
        done = subprocess.run(
            [python, *ISOLATED, "-c", _TRIAL], input="", capture_output=True, errors="replace", timeout=120
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    try:
        return "" if abs(float(done.stdout) - 2) < 1e-9 else f"a slope of 2 came out as {done.stdout.strip()}"
    except ValueError:
        return (done.stderr.strip() or done.stdout.strip() or "it gave no answer").splitlines()[-1]


def _downloaded(addin: Path) -> bool:
    """Windows marks a file from the internet in a side stream, with zone 3 or 4."""
    try:
        mark = Path(f"{addin}:Zone.Identifier").read_bytes()
    except OSError:
        return False
    return b"ZoneId=3" in mark or b"ZoneId=4" in mark


def _store_faults() -> Iterator[Fault]:
    if Path(os.environ.get("LOCALAPPDATA", ""), "Packages", "Microsoft.Office.Desktop_8wekyb3d8bbwe").is_dir():
        yield Fault(
            "Office came from the Microsoft Store, and that edition cannot reach Python.",
            "Uninstall it, and install Office from your Microsoft account page. The same licence covers it.",
        )
    if "PythonSoftwareFoundation.Python." in sys.base_prefix:
        yield Fault(
            "Python came from the Microsoft Store, so Windows hides the files that it installs from Excel.",
            "Install Python from python.org, and install xl-regress with that.",
        )


def _trust_faults() -> Iterator[Fault]:
    for setting, label in _TRUST_SETTINGS.items():
        if _security_setting(setting) == 1:
            yield Fault(
                f'Excel\'s Trust Center has "{label}" ticked.',
                "Untick it under File > Options > Trust Center > Trust Center Settings > Add-ins. "
                "If it is greyed out, ask whoever manages this computer.",
            )


def _security_setting(name: str) -> object:
    """A policy, if there is one, or else the user's own choice."""
    if sys.platform == "win32":
        import winreg

        for path in _SECURITY_KEYS:
            try:
                with winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
                    return winreg.QueryValueEx(key, name)[0]
            except OSError:
                continue
    return None
