"""Declaring and checking the parameters of the estimators."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, dataclass_transform

from vfr.errors import UsageError


@dataclass_transform(eq_default=False)
def estimator[T](cls: type[T]) -> type[T]:
    """Give a class the `__init__` that scikit-learn expects: it stores each annotated parameter unchanged."""
    return dataclass(eq=False, repr=False)(cls)


def check_whole(owner: object, *names: str, least: int = 1, also: Collection[Any] = ()) -> None:
    """Require each named attribute of `owner` to be an integer of at least `least`, or one of `also`."""
    for name in names:
        value = getattr(owner, name)
        if value not in tuple(also) and not (isinstance(value, Integral) and int(value) >= least):
            _refuse(owner, name, " or ".join([f"a whole number from {least} up", *map(repr, also)]))


def check_between(owner: object, name: str, low: float, high: float, *, whole: bool = False) -> None:
    """Require the named attribute of `owner` to be a number from `low` to `high`, both included."""
    value = getattr(owner, name)
    if not (isinstance(value, Integral if whole else Real) and low <= float(value) <= high):
        _refuse(owner, name, f"a {'whole ' * whole}number from {low:.10g} to {high:.10g}")


def check_choice(owner: object, name: str, choices: Collection[Any]) -> None:
    """Require the named attribute of `owner` to be one of `choices`."""
    if getattr(owner, name) not in tuple(choices):
        _refuse(owner, name, "one of " + ", ".join(map(repr, choices)))


def _refuse(owner: object, name: str, wanted: str) -> None:
    raise UsageError(f"{type(owner).__name__}: {name} must be {wanted}, not {getattr(owner, name)!r}")
