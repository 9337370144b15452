import pytest

from tests.excel.standin.host import Excel
from tests.excel.standin.inprocess import InProcess, windows_engine
from tests.excel.wheat import ROWS
from xl_regress.excel.build import build
from xl_regress.excel.machine import Machine


@pytest.fixture(scope="session")
def addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("addin") / "xl-regress.xlam"
    path.write_bytes(build(Machine.current()))
    return path


@pytest.fixture(scope="module")
def start_excel(addin):
    with windows_engine():
        yield lambda workbook=None, mac=False: Excel(addin, InProcess(), workbook, mac)


@pytest.fixture
def excel(start_excel):
    """With the wheat trial in A1:B9."""
    excel = start_excel()
    excel.fill("A1", ROWS)
    return excel
