"""The planner on your own arrays."""

import ctypes
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from muster import _native
from muster._native import array_of, lib


@dataclass(frozen=True)
class Assignments:
    """Each array has a row for each assignee. -1 is none."""

    target: NDArray[np.int32]
    batch: NDArray[np.int32]
    command: NDArray[np.int32]
    """An index into `commands`."""
    variant: NDArray[np.uint32]
    score: NDArray[np.float32]
    commands: list[str]
    report: dict[str, Any]
    explanations: list[dict[str, Any]]


class _Loans:
    """Keeps arrays alive while the engine has their addresses."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []

    def lend(self, values: ArrayLike | None, name: str, dtype: type, *shape: int) -> int | None:
        """A single number stands for all."""
        if values is None:
            return None
        self.arrays.append(
            array_of(np.broadcast_to(values, shape) if np.ndim(values) == 0 else values, name, dtype, shape)
        )
        return int(self.arrays[-1].ctypes.data)

    def lend_pairs(self, pairs: tuple[ArrayLike, ArrayLike, ArrayLike]) -> _native.PlanPairs:
        if not isinstance(pairs, tuple) or len(pairs) != 3:
            raise TypeError("pair_scores must be a tuple of three arrays: (assignee rows, target rows, scores)")
        count = np.size(pairs[0])
        return _native.PlanPairs(
            count,
            self.lend(pairs[0], "pair_scores[0]", np.uint32, count),
            self.lend(pairs[1], "pair_scores[1]", np.uint32, count),
            self.lend(pairs[2], "pair_scores[2]", np.float32, count),
        )

    def lend_places(self, places: ArrayLike | None, name: str, count: int) -> dict[str, int | None]:
        """With no places, the side has `count` rows."""
        if places is None:
            return {"count": count}
        given = np.asarray(places)
        if given.size == 0:
            given = np.empty((0, 2))
        if given.ndim != 2 or given.shape[1] not in (2, 3):
            raise ValueError(f"{name} has the shape {given.shape}; it must be (count, 2), or (count, 3) with heights")
        axes = zip("xyz", given.T, strict=False)
        return {"count": len(given)} | {axis: self.lend(each, name, np.float32, len(given)) for axis, each in axes}


def plan(
    assignees: ArrayLike | None = None,
    targets: ArrayLike | None = None,
    *,
    capacity: ArrayLike | None = None,
    allocator: str | Mapping[str, Any] | None = None,
    keep_bonus: float | None = None,
    previous: Assignments | ArrayLike | None = None,
    scores: ArrayLike | None = None,
    pair_scores: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    target_scores: ArrayLike | None = None,
    health_fractions: ArrayLike | None = None,
    assignee_kinds: ArrayLike | None = None,
    target_kinds: ArrayLike | None = None,
    target_assignees: ArrayLike | None = None,
    **definitions: Any,
) -> Assignments:
    """Who should go for what, as PlanAssignments answers. `assignees` and `targets` are places, a row each.

    `capacity` is how many a target takes: one number, or one for each. `allocator` is "greedy", "optimal" or the API's
    Allocator. `scores` is [assignee, target]; with it the places may be left out, and every distance is then 0.
    `pair_scores` is three columns: assignee rows, target rows and scores. `previous` is the last answer, or its
    targets, for `keep_bonus`.
    The `definitions` are the request's other fields: `plan`, `kinds`, `templates`, `commands`, `explain` and so on.
    """
    if allocator is not None or keep_bonus is not None:
        if "plan" in definitions:
            raise ValueError("`allocator` and `keep_bonus` are for the default plan; put them in your plan's batches")
        batch: dict[str, Any] = {"intent": "Intent.Attack", "keepBonus": keep_bonus or 0}
        if allocator is not None:
            batch["allocator"] = {allocator: {}} if isinstance(allocator, str) else dict(allocator)
        definitions["plan"] = {"batches": [batch]}

    matrix = () if scores is None else np.shape(scores)
    if (assignees is None) != (targets is None) or (assignees is None and len(matrix) != 2):
        raise ValueError("give the places of both `assignees` and `targets`, or neither and a matrix of `scores`")
    rows, columns = matrix if assignees is None else (0, 0)

    loans = _Loans()
    request = _native.PlanRequest(
        definitions=_native.to_json(definitions),
        assignees=_native.PlanAssignees(**loans.lend_places(assignees, "assignees", rows)),
        targets=_native.PlanTargets(**loans.lend_places(targets, "targets", columns)),
    )
    rows, columns = request.assignees.count, request.targets.count
    request.assignees.kind = loans.lend(assignee_kinds, "assignee_kinds", np.uint32, rows)
    request.targets.kind = loans.lend(target_kinds, "target_kinds", np.uint32, columns)
    request.targets.capacity = loans.lend(capacity, "capacity", np.int32, columns)
    request.targets.score = loans.lend(target_scores, "target_scores", np.float32, columns)
    request.targets.health_fraction = loans.lend(health_fractions, "health_fractions", np.float32, columns)
    request.targets.assignee = loans.lend(target_assignees, "target_assignees", np.int32, columns)
    request.scores = loans.lend(scores, "scores", np.float32, rows, columns)
    if pair_scores is not None:
        request.pair_scores = loans.lend_pairs(pair_scores)
    if isinstance(previous, Assignments):
        request.previous_batch = loans.lend(previous.batch, "previous", np.int32, rows)
        previous = previous.target
    request.previous_target = loans.lend(previous, "previous", np.int32, rows)

    answer: list[Any] = [np.empty(rows, kind) for kind in (np.int32, np.int32, np.int32, np.uint32, np.float32)]
    text = ctypes.c_void_p()
    _native.call(lib.mu_plan, request, _native.PlanAnswer(*(each.ctypes.data for each in answer), ctypes.pointer(text)))
    details = json.loads(ctypes.string_at(text))
    lib.free(text)
    answer += [details.get("commands", []), details.get("report", {}), details.get("explanations", [])]
    return Assignments(*answer)
