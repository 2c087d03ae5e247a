"""One type of shape: the values that its genes may take in the kernels, and the codons that select them."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import dtypes
from .errors import UnsupportedConstructError
from .geometry import ShapeGeometry
from .paint import Paint, is_grey
from .symbolic_values import Assignment, CodonConstraint, CodonPlan, LookupTable, SymbolicVariable

GeneArray = NDArray[np.float32]  # its last axis has the genes of one shape
MIN_STEP = 1e-8  # the kernels multiply by its inverse, in float32
STEP_TOLERANCE = 1e-3  # the fraction of a step within which values count as evenly spaced, or as linear


@dataclass(frozen=True, eq=False)
class ShapeVariable:
    """One degree of freedom of a shape: the `lanes` of its genes, whose possible values are in `table`."""

    lanes: slice  # one, or the three of a colour
    table: LookupTable

    @cached_property
    def rows(self) -> NDArray[np.float64]:
        """The table, with a row for each assignment."""
        return np.asarray(self.table.values, float).reshape(math.prod(self._outcome_counts), -1)

    @cached_property
    def distinct_values(self) -> NDArray[np.float64]:
        """The distinct values of the first lane, in ascending order."""
        values = np.sort(self.rows[:, 0])
        return np.compress(np.append(True, np.diff(values) > 0), values)

    @property
    def _outcome_counts(self) -> list[int]:
        return [len(variable) for variable in self.table.variables]

    def find_nearest_outcomes(self, genes: GeneArray) -> dict[SymbolicVariable, NDArray[np.intp]]:
        """For each variable of the table, return the outcome that is nearest to each row of `genes`."""
        if not self.table.variables:
            return {}
        if self.rows.shape[1] > 1:
            nearest = np.abs(genes[:, None, self.lanes] - self.rows).sum(axis=2).argmin(axis=1)
        else:
            order = np.argsort(self.rows[:, 0], kind="stable")
            values = self.rows[order, 0]
            nearest = order[np.searchsorted((values[:-1] + values[1:]) / 2, genes[:, self.lanes.start])]
        return dict(zip(self.table.variables, np.unravel_index(nearest, self._outcome_counts), strict=True))


class ShapeType:
    """The shapes of one execution path. `record` describes them to the kernels."""

    def __init__(
        self, geometry: ShapeGeometry, paint: Paint, codon_plan: CodonPlan, value_lists: list[float]
    ) -> None:
        """Palettes and unevenly spaced values are appended to `value_lists`, which `record` indexes."""
        self.codon_plan = codon_plan
        self.record: Any = np.zeros((), dtypes.SHAPE_TYPE)
        self.variables: list[ShapeVariable] = []
        self._record_geometry(geometry)
        self._record_paint(paint, value_lists)
        choices = [choice for variable in self.variables for choice in variable.table.variables]
        if len(choices) > len(set(choices)):
            raise UnsupportedConstructError(
                "uses one choice for two values that the search must set separately"
            )
        if not set(choices) <= set(codon_plan):
            raise UnsupportedConstructError("shares a choice between shapes, so they are not independent")
        for variable in self.variables:
            self._record_domain(variable, value_lists)
        if geometry.form in (dtypes.POLYGON, dtypes.CURVED) and self._always_self_intersects():
            raise UnsupportedConstructError("makes an outline that crosses itself")

    def encode_genes(self, genes: GeneArray) -> list[list[int]]:
        """Return the codons of the shape in each row of `genes`."""
        outcomes = {
            choice: nearest.tolist()
            for variable in self.variables
            for choice, nearest in variable.find_nearest_outcomes(genes).items()
        }
        codon_lists: list[list[int]] = [[] for _ in genes]
        for entry in self.codon_plan:
            if isinstance(entry, CodonConstraint):
                for codons in codon_lists:
                    codons.append(entry.start)
                continue
            for codons, outcome in zip(codon_lists, outcomes.get(entry, [0] * len(genes)), strict=True):
                codons += entry.encode_outcome(outcome)
        return codon_lists

    def compute_genes(self, assignment: Assignment) -> GeneArray:
        """Return the genes of the shape that `assignment` selects."""
        genes = np.zeros(dtypes.LANE_COUNT, np.float32)
        for variable in self.variables:
            genes[variable.lanes] = variable.table.get_value(assignment)
        return genes

    def _record_geometry(self, geometry: ShapeGeometry) -> None:
        """Give each choice in `geometry` a lane, and record the numbers as an affine map of the lanes."""
        record = self.record
        record["primitive"], record["point_count"], record["cap"] = (
            geometry.form,
            len(geometry.points),
            geometry.line_cap,
        )
        record["degrees"][: len(geometry.degrees)] = geometry.degrees
        record["has_transform"] = geometry.transform is not None
        variables: dict[tuple[SymbolicVariable, ...], ShapeVariable] = {}
        for index, number in enumerate(geometry.list_numbers()):
            record["intercept"][index] = number.check_magnitude().constant
            for term in number.terms:
                next_lane = slice(len(variables), len(variables) + 1)
                variable = variables.setdefault(term.variables, ShapeVariable(next_lane, term))
                if len(variables) > dtypes.RED:
                    raise UnsupportedConstructError(f"makes more than {dtypes.RED} choices for one outline")
                slope, intercept = _fit_line(variable.table.values.ravel(), term.values.ravel())
                record["jacobian"][variable.lanes.start, index] = slope
                record["intercept"][index] += intercept
        self.variables += variables.values()
        record["gene_count"] = len(variables)
        record["pseudo_inverse"] = np.linalg.pinv(record["jacobian"].astype(float), rcond=1e-6).round(6)

    def _record_paint(self, paint: Paint, value_lists: list[float]) -> None:
        colour_lanes = slice(dtypes.RED, dtypes.OPACITY)
        if len(paint.channels) == 1:
            self.variables.append(palette := ShapeVariable(colour_lanes, paint.channels[0]))
            self.record["palette_start"], self.record["palette_length"] = len(value_lists), len(palette.rows)
            value_lists += np.pad(palette.rows, ((0, 0), (0, 1))).ravel().tolist()
        elif is_grey(paint.channels):
            self.record["is_grey"] = True
            self.variables.append(ShapeVariable(colour_lanes, paint.channels[0]))
        else:
            for lane, table in enumerate(paint.channels, dtypes.RED):
                self.variables.append(ShapeVariable(slice(lane, lane + 1), table))
        self.variables.append(ShapeVariable(slice(dtypes.OPACITY, dtypes.LANE_COUNT), paint.opacity))

    def _record_domain(self, variable: ShapeVariable, value_lists: list[float]) -> None:
        """Record the bounds and the step of `variable`, and list its values if they are unevenly spaced."""
        record, lanes, values = self.record, variable.lanes, variable.distinct_values
        record["low"][lanes], record["high"][lanes] = variable.rows.min(axis=0), variable.rows.max(axis=0)
        if len(values) == 1 or variable.rows.shape[1] > 1:
            return
        step = (values[-1] - values[0]) / (len(values) - 1)
        if step < MIN_STEP:
            raise UnsupportedConstructError(
                f"has a range whose step is below {MIN_STEP:g}, too fine to search"
            )
        if np.abs(np.diff(values) - step).max() > STEP_TOLERANCE * step:
            record["has_value_lists"] |= lanes.start < dtypes.RED
            record["list_start"][lanes], record["list_length"][lanes] = len(value_lists), len(values)
            value_lists += values.tolist()
            step /= 1_000  # so fine that only the list quantises the gene
        record["step"][lanes], record["inverse_step"][lanes] = step, 1 / step

    def _always_self_intersects(self) -> bool:
        """Return whether the control polygon crosses itself at the lowest, highest and middle genes."""
        record = self.record
        for genes in record["low"], record["high"], (record["low"] + record["high"]) / 2:
            numbers = record["intercept"] + genes @ record["jacobian"]
            points = [complex(x, y) for x, y in numbers[: 2 * record["point_count"]].reshape(-1, 2).round(3)]
            edges = zip(points, points[1:] + points[:1], strict=True)
            if not any(
                _separates_points(*first, *second) and _separates_points(*second, *first)
                for first, second in combinations(edges, 2)
            ):
                return False
        return True


def _fit_line(x: NDArray[np.float64], y: NDArray[np.float64]) -> tuple[float, float]:
    """Return the slope and intercept that map `x` to `y`, two uses of one choice. Raise if none do."""
    low, high = x.argmin(), x.argmax()
    slope = (y[high] - y[low]) / (x[high] - x[low]) if x[high] > x[low] else 0.0
    intercept = y[low] - slope * x[low]
    if np.abs(x * slope + intercept - y).max() > STEP_TOLERANCE * np.ptp(y) / len(x) + 1e-9:
        raise UnsupportedConstructError("uses one choice in two numbers that do not change in proportion")
    return slope, intercept


def _separates_points(start: complex, end: complex, first: complex, second: complex) -> bool:
    """Return whether `first` and `second` lie on opposite sides of the line through `start` and `end`."""
    rotation = (end - start).conjugate()
    return ((first - start) * rotation).imag * ((second - start) * rotation).imag < -1e-9
