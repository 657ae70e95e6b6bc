"""Files for other programs: predictions, models, a run's arrays, and preprocessed features."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.data.csv_text import as_csv
from dasuite.data.domain import Domain
from dasuite.experiment.splits import Predicted
from dasuite.experiment.trials import Trials
from dasuite.files import replacing
from dasuite.spec import Outputs

if TYPE_CHECKING:
    from dasuite.experiment.suggestion import Suggestions


def write_outputs(outputs: Outputs, trials: Trials) -> None:
    if outputs.predictions:
        blocks = (
            (trial, each, trials.pair.ids_at(each.rows))
            for trial, each in enumerate(trials.predictions(outputs.probabilities))
        )
        classes = trials.pair.encoding.names[: trials.split.task.answers]
        write_text(Path(outputs.predictions), prediction_lines(blocks, classes))
    if outputs.save_model:
        trials.first.predictor(trials.source_check.verdict).save(outputs.save_model)


def prediction_lines(
    blocks: Iterable[tuple[int, Predicted, AnyArray | None]], classes: list[Any]
) -> Iterator[str]:
    """CSV text for each block of (trial, predictions, ids), the first with the header."""
    for number, (trial, predicted, ids) in enumerate(blocks):
        columns: list[tuple[str, list[Any]]] = [
            ("trial", [trial] * len(predicted.rows)),
            ("row", predicted.rows.tolist()),
            ("prediction", [classes[x] if x >= 0 else None for x in predicted.labels.tolist()]),
        ]
        if ids is not None:
            columns.append(("id", ids.tolist()))
        if predicted.probabilities is not None:
            headings = (f"p_{name}" for name in classes)
            # Six significant digits keep a tiny probability from becoming 0.
            rounded = (
                [float(f"{p:.6g}") for p in own] for own in predicted.probabilities.T.tolist()
            )
            columns += zip(headings, rounded, strict=True)
        if number == 0:
            yield as_csv([[heading for heading, _ in columns]])
        yield as_csv(zip(*(cells for _, cells in columns), strict=True))


def suggestions_as_csv(found: "Suggestions") -> str:
    columns: dict[str, list[Any]] = {"row": found.rows.tolist()}
    if found.ids is not None:
        columns["id"] = found.ids.tolist()
    columns |= {"prediction": found.predictions.tolist(), "label": [""] * len(found.rows)}
    if found.texts is not None:
        columns["text"] = [" ".join(text.split()) for text in found.texts]
    return as_csv([list(columns), *zip(*columns.values(), strict=True)])


def write_text(path: Path, parts: Iterable[str]) -> None:
    with replacing(path) as stream:
        stream.writelines(part.encode() for part in parts)


def write_run(path: Path, trials: Trials) -> None:
    """The first trial's last model."""
    first = trials.first
    names = np.array(first.class_names[: first.split.task.answers])
    arrays = {
        "predictions": names[first.labels],
        "rows": first.split.rows,
        "Ys": names[first.split.task.labels],
        "accuracies": np.array(first.record.iterations, dtype=float),
    }
    write_arrays(path, {**first.arrays(), **arrays})


def write_features(path: Path, domain: Domain) -> None:
    """Features from images, with the file names and the backbone that made them."""
    arrays = {"X": domain.features.astype(np.float32), "y": domain.labels, "id": domain.ids}
    present = {name: array for name, array in arrays.items() if array is not None}
    write_arrays(path, present | {"backbone": np.array(json.dumps(dict(domain.backbone)))})


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    from scipy.io import savemat

    with replacing(path) as stream:
        if path.suffix.lower() == ".npz":
            np.savez(stream, **arrays)
        else:  # MATLAB keeps strings of different lengths in a cell array
            cells = {
                name: np.array(["" if cell is None else cell for cell in array], dtype=object)
                for name, array in arrays.items()
                if np.asarray(array).dtype.kind in "UO" and np.ndim(array) == 1
            }
            savemat(stream, {**arrays, **cells}, oned_as="column")  # type: ignore[arg-type]
