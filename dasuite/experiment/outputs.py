"""Refusing, before any work is done, output that cannot be made or would overwrite an input."""

from collections.abc import Iterable
from pathlib import Path

from dasuite.errors import InputError
from dasuite.methods.contract import PLUGIN_PREFIX, Method
from dasuite.predictor import NOT_SAVABLE
from dasuite.spec import Outputs


def check_outputs(outputs: Outputs, methods: Iterable[Method]) -> None:
    if outputs.probabilities and not outputs.predictions:
        raise InputError("probabilities are columns of the predictions; give --predictions too")
    if outputs.save_model:
        for cls in {type(method) for method in methods}:
            module = cls.fit.__module__
            is_ours = module.startswith("dasuite.") and not module.startswith(PLUGIN_PREFIX)
            if not (cls.savable or is_ours):
                raise InputError(f"{cls.__name__} {NOT_SAVABLE} to the class")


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
