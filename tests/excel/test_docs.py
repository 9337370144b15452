import re

import pytest

from tests.excel.function_table import PAGE, current_page
from tests.excel.standin.host import Error

EXAMPLES = re.findall(r"(?m)^\| `(=.*)` \| (.*) \|$", PAGE.read_text("utf-8"))


def test_the_function_table_is_current():
    assert PAGE.read_text("utf-8") == current_page(), "run python -m tests.excel.function_table"


def test_the_examples_give_what_the_page_says(excel):
    assert len(EXAMPLES) >= 5
    for formula, shown in EXAMPLES:
        result = excel.calculate(formula)
        first_row = result[0] if isinstance(result, list) else [result]
        said = re.findall(r"#N/A|\d+\.\d+", shown)
        assert said, formula
        for value, text in zip(first_row, said, strict=False):
            rounding = 0.5 * 10 ** -len(text.partition(".")[2])
            assert value == (Error(text) if text == "#N/A" else pytest.approx(float(text), abs=rounding)), formula
