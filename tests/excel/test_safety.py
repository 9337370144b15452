"""Nothing about a workbook has a say in what runs. test_wine.py shows the same with a real Python process."""

import re

import pytest
from pyopenvba import ExcelFile

from tests.excel.hostile import hostile_workbook
from tests.excel.wheat import SLOPE
from xl_regress.excel.machine import Machine
from xl_regress.excel.signatures import functions


def test_a_hostile_workbook_gets_the_same_program_and_dll(start_excel, tmp_path):
    excel = start_excel(hostile_workbook(tmp_path))
    assert excel.calculate("=REG_SLOPE(B:B,A:A)") == pytest.approx(SLOPE)
    assert "no saved models" in excel.press("Refit all")[0]
    machine = Machine.current()
    assert set(excel.link.commands) == {f'"{machine.python}" -E -P -m xl_regress.excel.windows $(CLSID)'}
    assert set(excel.link.libraries) == {str(machine.dll(64))}


def test_a_formula_can_reach_nothing_but_the_cell_functions(addin):
    """A cell can call what a standard module holds, a Declare included, but nothing in a class."""
    with ExcelFile(addin) as file:
        source = "".join(module.source for module in file.vba_project().modules if module.kind.name == "standard")
    assert re.findall(r"(?m)^[\w ]*\b(?:Function|Property Get) (\w+)", source) == list(functions())
    assert "Declare" not in source
