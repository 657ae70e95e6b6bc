"""Protocols: which rows and labels a method gets. They belong to the experiment, not the method."""

from dataclasses import dataclass, fields
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta

from dasuite.data.preprocessing import parse_steps
from dasuite.declarations import as_words, validate
from dasuite.errors import InputError
from dasuite.methods.contract import Needs

DEFAULT_SHOTS = 3
MAX_TRIALS = 10_000

Count = Annotated[int, Meta(ge=1)]
SplitKind: TypeAlias = Literal["random", "official"]


class Protocol(msgspec.Struct, frozen=True):
    preprocess: tuple[str, ...] = ()
    source_per_class: int | dict[str, int] | None = None
    shots: int = 0
    blind: bool = False
    trials: int = 1
    seed: int = 0
    splits: SplitKind = "random"
    target_classes: tuple[str, ...] = ()  # the only ones kept in the target, if any are given

    def source_limit(self, domain: str) -> int | None:
        """The most rows of each class that this source gives."""
        if not isinstance(self.source_per_class, dict):
            return self.source_per_class
        file = domain.rpartition(":")[0]  # if this is one side of a file that holds two
        return self.source_per_class.get(domain, self.source_per_class.get(file))


@dataclass(frozen=True)
class Options:
    """A protocol as the user gave it. What is left out follows from the method and the data."""

    preprocess: str | list[str] | None = None
    source_per_class: Count | dict[str, Count] | None = None
    shots: Annotated[int, Meta(ge=0)] | None = None
    blind: bool | None = None
    trials: Annotated[int, Meta(ge=1, le=MAX_TRIALS)] | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**62)] = 0
    splits: SplitKind = "random"
    target_classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Classes come as text with commas, or as labels of any type; their order means nothing.
        object.__setattr__(self, "target_classes", sorted(set(as_words(self.target_classes))))
        validate(self)
        parse_steps(self.preprocess or "")

    @property
    def steps(self) -> tuple[str, ...] | None:
        return None if self.preprocess is None else parse_steps(self.preprocess)

    def protocol_for(self, method: str, needs: Needs) -> Protocol:
        """Planning completes it with what depends on the task, such as the default steps."""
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
                "leave blind out or use aelm, nn, logistic or svm"
            )
        return Protocol(
            preprocess=self.steps or (),
            source_per_class=self.source_per_class,
            shots=shots,
            blind=blind,
            trials=self.trials or 1,
            seed=self.seed,
            splits=self.splits,
            target_classes=self.target_classes,
        )


OPTION_NAMES = tuple(field.name for field in fields(Options))
