"""Results as plain data for `--json`: full precision, and None for what is undefined."""

import math
from typing import Any

from xl_regress.core.inference import Undefined
from xl_regress.data.dataset import LeftOut
from xl_regress.errors import RegressError
from xl_regress.model.analysis import Result
from xl_regress.model.best_rate import BestRate
from xl_regress.model.comparison import Comparison, aicc, leave_one_out
from xl_regress.model.findings import Findings
from xl_regress.model.fitted import Model
from xl_regress.model.groups import Groups
from xl_regress.model.prediction import Predictions
from xl_regress.report import comparison
from xl_regress.report.meaning import meaning, overlap_sentences
from xl_regress.report.notes import cautions, model_line
from xl_regress.report.verdicts import explained

Json = dict[str, Any]


def _plain(values: Json) -> Json:
    return {
        name: None if isinstance(value, Undefined) or (isinstance(value, float) and not math.isfinite(value)) else value
        for name, value in values.items()
    }


def summary_data(model: Model) -> Json:
    return _plain(model.summary._asdict() | {"pseudo_r_squared": model.estimate.pseudo_r_squared})


def terms_data(model: Model) -> list[Json]:
    return [
        _plain(term._asdict()) | ({"note": term.p.reason} if isinstance(term.p, Undefined) else {})
        for term in model.terms
    ]


def predictions_data(found: Predictions | None) -> list[Json]:
    keys = ("value", "lower", "upper", "status")
    return [_plain(dict(zip(keys, row, strict=True))) for row in found.rows()] if found else []


def optimum_data(best: BestRate | Undefined | None) -> Json | None:
    if isinstance(best, Undefined):
        return {"rate": None, "lower": None, "upper": None, "inside_data": False, "reason": best.reason}
    return best and {"rate": best.rate, "lower": best.lower, "upper": best.upper, "inside_data": best.inside_data}


def warnings_data(findings: Findings) -> list[Json]:
    return [{"kind": c.fault.value, "message": explained(findings.model, c)} for c in findings.warnings]


def _left_out(rows: list[LeftOut]) -> list[Json]:
    return [row._asdict() for row in rows]


def _brief(result: Findings | RegressError) -> Json:
    if isinstance(result, RegressError):
        return {"error": str(result)}
    model = result.model
    return summary_data(model) | {
        "model": model_line(model.data, model.spec),
        "terms": terms_data(model),
        "rows_left_out": _left_out(model.data.left_out),
        "warnings": warnings_data(result),
        "predictions": predictions_data(result.predictions),
        "optimum": optimum_data(result.optimum),
    }


def _full(findings: Findings) -> Json:
    model, found = findings.model, findings.overlap
    rows, predicted = findings.unanswered or ([], None)
    return _brief(findings) | {
        "explanation": meaning(findings) + overlap_sentences(found),
        "notes": cautions(model),
        "checks": [
            {"kind": c.fault.value, "verdict": c.verdict.value, "message": explained(model, c)} for c in findings.checks
        ],
        "vif": [_plain(item._asdict()) for item in findings.inflations],
        "slopes_alone": [slope._asdict() for slope in found.slopes] if found else [],
        "rows_without_y": [{"row": row} | cells for row, cells in zip(rows, predictions_data(predicted), strict=True)],
    }


def _comparison(result: Comparison) -> Json:
    models = [_brief(entry.result) for entry in result.entries]
    for at, model in result.models.items():
        models[at] |= _plain({"aicc": aicc(model), "leave_one_out_error": leave_one_out(model)})
    return {
        "n": result.n,
        "models": models,
        "f_tests": [test._asdict() for test in result.nested],
        "best": next(iter(comparison.close_to_best(result)), None),
        "rows_left_out": _left_out(result.left_out),
        "explanation": comparison.conclusions(result),
    }


def as_data(result: Result) -> Json:
    if isinstance(result, Findings):
        return _full(result)
    if isinstance(result, Groups):
        groups = [{"group": group.name, "n": group.n} | _brief(group.result) for group in result.groups]
        return {"by": result.by, "groups": groups, "rows_left_out": _left_out(result.data.left_out)}
    return _comparison(result)
