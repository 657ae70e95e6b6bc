"""Protocols: which rows and labels a method gets. They belong to the experiment, not the method."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from dasuite.data.preprocessing import DEFAULT_STEPS, parse_steps
from dasuite.errors import InputError
from dasuite.methods.contract import Needs
from dasuite.methods.parameters import validate

DEFAULT_SHOTS = 3
MAX_TRIALS = 10_000

Count = Annotated[int, Meta(ge=1)]


class Protocol(msgspec.Struct, frozen=True):
    preprocess: tuple[str, ...] = DEFAULT_STEPS
    source_per_class: int | dict[str, int] | None = None
    shots: int = 0
    blind: bool = False
    trials: int = 1
    seed: int = 0
    splits: Literal["random", "official"] = "random"
    target_classes: tuple[str, ...] = ()  # the only ones kept in the target, if any are given

    def source_limit(self, domain: str) -> int | None:
        """The most rows of each class that this source gives."""
        if not isinstance(self.source_per_class, dict):
            return self.source_per_class
        file = domain.rpartition(":")[0]  # if this is one side of a file that holds two
        return self.source_per_class.get(domain, self.source_per_class.get(file))


@dataclass(frozen=True)
class Options:
    """A protocol as the user gave it. What is left out follows from the method's needs."""

    preprocess: str | list[str] | None = None
    source_per_class: Count | dict[str, Count] | None = None
    shots: Annotated[int, Meta(ge=0)] | None = None
    blind: bool | None = None
    trials: Annotated[int, Meta(ge=1, le=MAX_TRIALS)] = 1
    seed: Annotated[int, Meta(ge=0, lt=2**62)] = 0

    def __post_init__(self) -> None:
        validate(self)
        parse_steps(self.preprocess or "")

    @property
    def steps(self) -> tuple[str, ...] | None:
        return None if self.preprocess is None else parse_steps(self.preprocess)

    def protocol_for(self, method: str, needs: Needs) -> Protocol:
        blind = needs.target == "hidden" if self.blind is None else self.blind
        shots = DEFAULT_SHOTS * needs.shots if self.shots is None else self.shots
        if needs.shots and (blind or not shots):
            raise InputError(
                f"{method} needs labelled target rows; give shots of 1 or more, without blind"
            )
        if needs.target == "hidden" and (shots or not blind):
            raise InputError(f"{method} never sees a target row; run it blind, without shots")
        if blind and shots:
            raise InputError(
                "blind hides every target row and shots labels some; give only one of them"
            )
        if blind and needs.target == "required":
            raise InputError(
                f"{method} adapts to the target's rows, which blind hides; "
                "leave blind out or use aelm, nn or svm"
            )
        steps = DEFAULT_STEPS if self.steps is None else self.steps
        return Protocol(steps, self.source_per_class, shots, blind, self.trials, self.seed)


OPTION_NAMES = tuple(field.name for field in fields(Options))


def split_options(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The protocol's options among `values`, and the rest."""
    options = {key: value for key, value in values.items() if key in OPTION_NAMES}
    return options, {key: value for key, value in values.items() if key not in options}
