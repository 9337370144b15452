import math

import numpy as np
import pandas as pd
import pytest

import xl_regress

X = np.array([1, 2, 3, 4, 5, 6, 7, 8.0])
NOISE = np.array([1, -1, -1, 1, -1, 1, 1, -1]) / 100  # unrelated to X and its square


def words(columns, y, x, **options):
    return "\n".join(xl_regress.fit(pd.DataFrame(columns), y, x, **options).to_dict()["explanation"])


def test_units_come_from_headers(reference):
    wheat = pd.read_csv(reference / "textbook" / "wheat_nitrogen.csv")
    text = words(
        {"nitrogen (kg/ha)": wheat.nitrogen_kg_ha, "yield (q/ha)": wheat.yield_q_ha}, "yield (q/ha)", "nitrogen (kg/ha)"
    )
    assert "Each extra 1 kg/ha of nitrogen is associated with 0.112 q/ha more yield (95% interval: " in text
    assert "lies outside the data" in text
    assert "nitrogen from 40 to 180 kg/ha" in text
    assert "not cause" in text


def test_units_come_from_a_units_row_and_are_not_guessed():
    assert "1 mm of rain is associated with 2 t less crop" in words(
        {"rain": ["mm", *X], "crop": ["t", *(-2 * X)]}, "crop", "rain"
    )
    assert "1 unit of rain (adjusted) is" in words(
        {"rain (adjusted)": X, "crop_kg": X + NOISE}, "crop_kg", "rain (adjusted)"
    )


@pytest.mark.parametrize(
    ("y", "values", "x", "expected"),
    [
        ("log(y)", 1.5**X, "x", "1 unit of x is associated with 50% more y"),
        ("log(y)", X**2, "log(x)", "Each 10% rise in x is associated with 21% more y"),
        ("y", 10 * np.log(X), "log(x)", f"Each 10% rise in x is associated with {10 * math.log(1.1):.3g} more y"),
        ("y", X**2, ["x", "x^2"], "Going from 1 to 4 of x is associated with 15 more y"),
        ("sqrt(y)", (2 * X) ** 2, "x", "is associated with 2 more sqrt(y)"),
    ],
)
def test_logs_and_powers(y, values, x, expected):
    assert expected in words({"x": X, "y": values}, y, x)


def test_categories_and_products():
    b = np.array([0, 1] * 4)
    columns = {"x": X, "g": np.where(b, "new", "base"), "y": X + 3 * b, "z": X + 2 * b * X}
    assert "Compared with base, g new is associated with 3 more y, with x held fixed." in words(
        columns, "y", ["x", "g"]
    )
    text = words(columns, "z", ["x", "g", "x*g"])
    assert "Where g is base, going from 3 to 5 of x is associated with 2 more z." in text
    assert "Where g is new, going from 4 to 6 of x is associated with 6 more z." in text
    assert "Each extra" not in text


def test_a_column_that_repeats_another_is_not_said_to_be_held_fixed():
    b = X % 3
    text = words({"a": X, "b": b, "total": X + b, "y": 2 * X + b}, "y", ["a", "b", "total"])
    assert "2 more y, with b held fixed. The data cannot separate this from the part played by total." in text


def test_the_intercept_of_a_logged_term_is_at_1():
    assert "where x is 1 and b is 0." in words({"x": X, "b": X % 3, "y": X + NOISE}, "y", ["log(x)", "b"])
    assert "no case could have every term at 0" in words({"x": X, "y": X + NOISE}, "y", ["x", "log(x)"])


def test_the_step_suits_the_data():
    assert "Each extra 0.01 units of x is associated with 50% more y" in words(
        {"x": X / 100, "y": 1.5**X}, "log(y)", "x"
    )
    assert "Each extra 1 inch of x" in words({"x (inches)": X, "y": X}, "y", "x (inches)")


def test_a_join_point_in_time():
    days, y = pd.Timestamp("2020-05-01") + pd.to_timedelta(3 * X, "D"), np.minimum(X, 5)
    assert "2020-05-16" in words({"x": days, "y": y}, "y", "x", model="linear-plateau")
    assert "2005.4" in words({"x": X + 2000, "y": np.minimum(X, 5.4)}, "y", "x", model="linear-plateau")


def test_an_interval_across_zero_says_so():
    assert "so there may be none" in words({"x": X, "y": NOISE + X / 1e4}, "y", "x")


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_equation_reproduces_the_predictions_when_x_is_a_year(degree):
    year, y = X + 2015, np.sqrt(X) * 3.7 + NOISE
    fit = xl_regress.fit(pd.DataFrame({"year": year, "y": y}), "y", "year", model=f"poly {degree}")
    total = 0
    for term in fit.to_dict()["explanation"][0].removeprefix("y = ").replace(" - ", " + -").split(" + "):
        number, _, power = term.partition(" × year")
        total += float(number) * year ** (int(power[1:] or 1) if "year" in term else 0)
    np.testing.assert_allclose(total, fit.rows.fitted, atol=1e-3)


def test_slopes_alone_use_the_same_rows(reference):
    fit = xl_regress.fit(
        reference / "textbook" / "canola_trial.csv", "yield_bu_acre", ["fertilizer_kg_ha", "rainfall_mm"]
    )
    first = fit.to_dict()["slopes_alone"][0]
    assert (first["alone"], first["full"]) == pytest.approx((0.17798, 0.134503), abs=1e-5)
    assert "Alone, the slope of fertilizer_kg_ha is 0.178; in the full model it is 0.135." in repr(fit)


def test_a_quantile_is_worded_as_a_share(reference):
    fit = xl_regress.fit(
        reference / "textbook" / "canola_trial.csv", "yield_bu_acre", "fertilizer_kg_ha", model="quantile 0.1"
    )
    assert list(fit.terms.coef) == pytest.approx([26.116552, 0.177011], abs=1e-6)
    assert "9 in 10 cases" in repr(fit)
    assert fit.summary.r_squared is None
