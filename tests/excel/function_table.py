"""Writes the tables of docs/functions.md from the signatures: `python -m tests.excel.function_table`."""

import re

from tests.conftest import ROOT
from xl_regress.excel.signatures import functions

PAGE = ROOT / "docs" / "functions.md"


def tables():
    lines = ["| Function | Returns |", "|---|---|"]
    lines += [f"| `{function}` | {function.doc} |" for function in functions().values()]
    users = {}
    for function in functions().values():
        for argument in function.arguments:
            users.setdefault(argument.name, {}).setdefault(argument.doc, []).append(function.name)
    lines += ["", "| Argument | Meaning |", "|---|---|"]
    for name, meanings in users.items():
        for place, (doc, names) in enumerate(meanings.items()):
            lines.append(f"| `{name}`{(' in ' + ', '.join(names)) * bool(place)} | {doc} |")
    return "\n".join(lines)


def current_page():
    pattern = r"(?s)(<!-- generated[^\n]*\n).*(<!-- end -->)"
    page, count = re.subn(pattern, lambda match: f"{match[1]}{tables()}\n{match[2]}", PAGE.read_text("utf-8"))
    assert count == 1
    return page


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
