"""What the user says of a file."""

from typing import Literal, NamedTuple, TypeAlias

Side: TypeAlias = Literal["source", "target"]

NO_LABELS = "none"
FEATURE_WORDS = "x|fts?|feas?|feats?|features?|data"
LABEL_WORDS = "y|labels?|lbls?|gnd|class|classes|category|targets?"
SIDE_WORDS: dict[Side, str] = {"source": "s|src|source", "target": "t|tar|tgt|target"}
HOW_TO_NAME = "with --src-{0} or --tgt-{0}, or with `{0}:` under `domains:`"


class Names(NamedTuple):
    """The user's own word on where the features and labels are."""

    features: str | None = None
    labels: str | None = None  # a variable, a column or a file
    id: str | None = None  # the column that identifies each row
    drop: tuple[str, ...] = ()  # columns to leave out

    @property
    def unlabelled(self) -> bool:
        return (self.labels or "").lower() == NO_LABELS
