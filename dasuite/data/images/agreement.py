"""Features can be compared column by column only if one network made them."""

from collections.abc import Mapping
from itertools import combinations

from dasuite.errors import InputError

DECIDING = ("name", "weights", "transform")  # the precision changes them too little to matter


def require_one_backbone(backbones: Mapping[str, Mapping[str, str]]) -> None:
    """`backbones` holds `Domain.backbone` by name, which is empty where it is not known."""
    known = [name for name, backbone in backbones.items() if backbone]
    for first, second in combinations(known, 2):
        for key in DECIDING:
            ours, theirs = backbones[first].get(key), backbones[second].get(key)
            if ours != theirs:
                raise InputError(
                    f"the features of {first} and {second} come from different backbones "
                    f"({key} {ours} and {theirs}); extract both with one"
                )
