"""Which of a file's variables hold the features, the labels and the ids.

Each is the variable that the user names, or the one with a listed name, or the only one that fits.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dasuite.arrays import is_sparse
from dasuite.data.inputs import Input, Variables
from dasuite.data.tables.headings import is_id_heading, words
from dasuite.data.tables.questions import how_to_name
from dasuite.errors import InputError, unknown

FEATURE_NAMES = "x|features?|feats?|feas?|fts?|data"
LABEL_NAMES = "y|labels?|lbls?|gnd|classes|class|category|^targets?$"
ID_NAMES = "ids?|(file|image)? ?(names|paths)|files"
SIDES = dict.fromkeys(("s", "src", "source"), "source")
SIDES |= dict.fromkeys(("t", "tar", "tgt", "target"), "target")
MOST_LISTED = 12


def qualifiers(variable: str, names: str) -> set[str] | None:
    """The other words of a name that has one of `names`: `test` in X_test, or `source` in Xs."""
    parent, _, own = variable.rpartition(".")
    side = "|".join(SIDES)
    found = re.fullmatch(rf"(.+ |{side})??(?:{names})(|{side}|[ \d].*)", words(own))
    if not found:
        return None
    return {
        SIDES.get(word, word) for word in f"{words(parent)} {found[1] or ''} {found[2]}".split()
    }


def holds_both_sides(variables: Variables) -> bool:
    found = [qualifiers(key, FEATURE_NAMES) for key in variables.arrays]
    return {"source"} in found and {"target"} in found


def find_features(given: Input) -> str:
    if given.options.features:
        return find_named(given, given.options.features)
    arrays, unreadable, *_ = _variables(given)
    numeric = [key for key, value in arrays.items() if value.dtype.kind in "biufc"]
    numeric = [key for key in numeric if qualifiers(key, LABEL_NAMES) is None]
    matrices = [key for key in numeric if len(_lengths(arrays[key].shape)) > 1]
    other = "target" if given.side == "source" else "source"

    def rank(key: str) -> int:
        """A listed name comes first: for this side, then for neither, then for the other."""
        own = qualifiers(key, FEATURE_NAMES)
        struct = words(key.rpartition(".")[0]).split()
        if own is None or own - {given.side, other, *struct}:
            return 4 if key in unreadable else 3
        return 0 if given.side in own else 2 if other in own else 1

    ranks = {key: rank(key) for key in [*(matrices or numeric), *unreadable]}
    if found := _best(given, "features", ranks):
        return found
    raise _which(given, "features", [])


def find_labels(given: Input, features: str, lengths: Sequence[int]) -> str | None:
    """The labels of the variable `features`, which may be in another file and has these axes."""
    arrays, unreadable, *_ = _variables(given)
    ours = qualifiers(features, FEATURE_NAMES) or set()
    taken = [qualifiers(key, FEATURE_NAMES) for key in arrays if key != features]
    ranks: dict[str, tuple[int, ...]] = {}
    for key in [*arrays, *unreadable]:
        own = qualifiers(key, LABEL_NAMES)
        if key == features or (own and own != ours and own in taken):
            continue  # They are another matrix's labels.
        shape = _lengths(arrays[key].shape) if key in arrays else ()
        fits = len(shape) == 1 and shape[0] in lengths
        if own is not None and (own == ours or own <= {"source", "target"}) and 0 not in shape:
            # A listed name comes first. If it does not fit, it is one-hot or of the wrong length.
            ranks[key] = (0, not fits, own != ours, given.side not in own)
        elif fits and _could_be_labels(key, arrays[key]):
            ranks[key] = (1,)
        elif key in unreadable and given.side == "source":
            ranks[key] = (2,)
    return _best(given, "labels", ranks)


def find_ids(given: Input, rows: int) -> str | None:
    arrays = _variables(given).arrays
    fitting = [key for key, value in arrays.items() if _lengths(value.shape) == _lengths([rows])]
    named = [key for key in fitting if key == given.options.id]
    return next(iter(named or [key for key in fitting if re.fullmatch(ID_NAMES, words(key))]), None)


def find_named(given: Input, word: str) -> str:
    arrays, unreadable, *_ = _variables(given)
    ranks = {key: key != word for key in [*arrays, *unreadable] if key.lower() == word.lower()}
    if found := _best(given, "features", ranks):
        return found
    raise InputError(f"{given.name}: {unknown('variable', word, arrays)}")


def _variables(given: Input) -> Variables:
    assert isinstance(given.contents, Variables)
    return given.contents


def _lengths(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1)


def _could_be_labels(key: str, value: Any) -> bool:
    """Classes repeat; row numbers, file names and weights do not."""
    cells = np.asarray(value.toarray() if is_sparse(value) else value)
    is_id = is_id_heading(key.removesuffix("s"))
    return (
        not is_id and cells.dtype.kind in "biufUS" and 1 < len(np.unique(cells)) <= cells.size / 2
    )


def _best(given: Input, what: str, ranks: Mapping[str, Any]) -> str | None:
    """The variable of the lowest rank, if there is any. It must be readable, and have no equal."""
    lowest = min(ranks.values(), default=0)
    best = [key for key, rank in ranks.items() if rank == lowest]
    for key in best:
        if why := _variables(given).unreadable.get(key):
            raise InputError(f"{given.name}: '{key}' is {why}")
    if len(best) > 1:
        raise _which(given, what, best)
    return best[0] if best else None


def _which(given: Input, what: str, candidates: list[str]) -> InputError:
    arrays = _variables(given).arrays
    keys = list(dict.fromkeys([*candidates, *arrays]))
    found = [f"{key} {arrays[key].shape}" for key in keys[:MOST_LISTED]]
    more = f", and {len(keys) - MOST_LISTED} more" if keys[MOST_LISTED:] else ""
    return InputError(
        f"{given.name}: cannot tell which variable holds the {what} among: "
        f"{', '.join(found) or 'nothing'}{more}; name it {how_to_name(what, given.side)}"
    )
