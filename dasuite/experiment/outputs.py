"""What a run or a sweep is asked to report and to write, beside its records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from dasuite.declarations import validate
from dasuite.errors import InputError
from dasuite.methods.contract import Method
from dasuite.predictor import NOT_SAVABLE

SUFFIXES = {"predictions": ".csv", "save_model": ".npz"}


@dataclass(frozen=True)
class Outputs:
    metric: Literal["accuracy", "balanced_accuracy"] = "accuracy"
    predictions: str | None = None
    probabilities: bool = False
    save_model: str | None = None

    def __post_init__(self) -> None:
        validate(self)
        for key, suffix in SUFFIXES.items():
            if (file := getattr(self, key)) and not file.lower().endswith(suffix):
                raise InputError(f"{key}: {file} must end in {suffix}; choose such a name")

    def check(self, methods: Iterable[Method]) -> None:
        """Refuse what could not be delivered, before any work is done."""
        if self.probabilities and not self.predictions:
            raise InputError("probabilities are columns of the predictions; give --predictions too")
        for cls in {type(method) for method in methods if self.save_model}:
            if not (cls.savable or cls.fit.__module__.startswith("dasuite.methods.")):
                raise InputError(f"{cls.__name__} {NOT_SAVABLE} to the class")

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> "Outputs":
        given = {key: keys[key] for key in OUTPUT_KEYS if keys.get(key) is not None}
        return cls(**given | {key: str(given[key]) for key in SUFFIXES if key in given})  # type: ignore[arg-type]

    @property
    def files(self) -> list[Path]:
        return [Path(file) for file in (self.predictions, self.save_model) if file]


OUTPUT_KEYS = tuple(field.name for field in fields(Outputs))


def protect(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """Refuse to write over a file that is read, under any of its names, or to write one twice."""
    written = [path for path in outputs if path]
    for path in written:
        if sum(path.resolve() == other.resolve() for other in written) > 1:
            raise InputError(f"{path} is named for two outputs; give each its own name")
    if existing := [path for path in written if path.exists()]:
        for read in filter(Path.exists, inputs):
            for path in existing:
                if path.samefile(read) or (read.is_dir() and _is_image_in(read, path)):
                    raise InputError(
                        f"{path} is an input, which would be overwritten; choose another name"
                    )


def _is_image_in(folder: Path, path: Path) -> bool:
    """Of the kinds of file that are written, only a PNG figure could be one of the images."""
    return path.suffix.lower() == ".png" and path.resolve().is_relative_to(folder.resolve())
