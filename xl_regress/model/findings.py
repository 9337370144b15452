"""Everything that a spec asks of the data. Each part is computed when first wanted."""

from dataclasses import dataclass
from functools import cached_property

from xl_regress.core.inference import Undefined
from xl_regress.data.dataset import Dataset
from xl_regress.data.points import Points, typed_points
from xl_regress.errors import FitError, RegressError
from xl_regress.model.best_rate import BestRate, best_rate, rate_column
from xl_regress.model.checks import Check, Inflation, Verdict, inflations, run_checks
from xl_regress.model.fitted import Model
from xl_regress.model.fitting import fit_model
from xl_regress.model.prediction import Interval, Predictions, predict, predict_unanswered
from xl_regress.model.slopes import Overlap, overlap
from xl_regress.spec import Spec


@dataclass(frozen=True)
class Findings:
    model: Model
    points: Points | None = None  # where predictions were asked for

    @property
    def data(self) -> Dataset:
        return self.model.data

    @cached_property
    def inflations(self) -> list[Inflation]:
        return inflations(self.model)

    @cached_property
    def overlap(self) -> Overlap | None:
        return overlap(self.model)

    @cached_property
    def unanswered(self) -> tuple[list[int], Predictions] | None:
        return predict_unanswered(self.model)

    @cached_property
    def checks(self) -> list[Check]:
        return run_checks(self.model, self.inflations)

    @property
    def warnings(self) -> list[Check]:
        return [check for check in self.checks if check.verdict is Verdict.WARNING]

    @cached_property
    def predictions(self) -> Predictions | None:
        return predict(self.model, self.points, Interval.usual(self.model)) if self.points else None

    @cached_property
    def optimum(self) -> BestRate | Undefined | None:
        ratio = self.model.spec.price_ratio
        return None if ratio is None else best_rate(self.model, ratio)


def find(data: Dataset, spec: Spec) -> Findings:
    model = fit_model(data, spec)
    if spec.price_ratio is not None:
        rate_column(model)
    return Findings(model, typed_points(data.x, spec.predict) if spec.predict else None)


def attempt(data: Dataset, spec: Spec) -> Findings | RegressError:
    """For one of several fits, where data that does not support it is a result and not a failure."""
    try:
        return find(data, spec)
    except RegressError as error:
        if isinstance(error, FitError) or error.code == "#NUM!":
            return error
        raise
