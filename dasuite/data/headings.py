"""What a heading or a variable's name suggests, and which headings of two tables correspond."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from unicodedata import normalize

LABEL_WORDS = "y|labels?|lbls?|gnd|class|classes|targets?"
OUTCOME_WORDS = (
    "outcome|diagnosis|species|variety|status|state|result|response|condition|disease|survived|"
    "fault|failure|defective|bug|buggy|activity|gesture|digit|letter|character|topic|sentiment|"
    "emotion|genre|spam|fraud|churn|anomaly|attack|malignant|quality|decision|output|truth"
)
SUBJECT_WORDS = (
    "subject|subj|patient|participant|person|user|customer|client|student|employee|animal|mouse|"
    "speaker|sample|specimen|case|record|recording|session|trial|run|batch|lot|item|unit|device|"
    "machine|order|account|image|img|file|row|obs|observation|instance|example|source|target|seq"
)
NUMBER_WORDS = "no|nr|num|number|index|idx|code|name|key|ref"

# These patterns match a heading's words, in lower case and separated by single spaces.
LABEL = (
    f"(true |actual )?({LABEL_WORDS})|(class|label|target|y) ?(label|class|id|name|true)"
    "|(class|label) ?(index|idx)|ground ?truth"
)
OUTCOME = (
    f"(is |has )?({OUTCOME_WORDS})( (id|name|type|code|flag))?|(.+ )(label|class|target|outcome)"
)
GROUPING = "category|type|kind|group"  # as often a feature as the label
MENTIONS_LABEL = f"(.+ )?({LABEL_WORDS})( .+)?"
MEASURE = (
    "age|month|weekday|hour|minute|"
    "(.+ )?(count|price|income|salary|amount|weight|height|length|size|area|dose|population)"
)
ATTRIBUTE = (
    f"{MEASURE}|sex|gender|race|ethnicity|smoker|site|centre|center|hospital|country|"
    "region|city|location|domain|set|year|day"
)
UNNAMED = r"|unnamed \d+|level 0|index"  # as pandas heads its own
IDENTIFIER = (
    f"{UNNAMED}|no|nr|idx|name|key|(.+ )?(id|uid|uuid|guid|identifier)|id .+|"
    r"(.+ )?serial( .+)?|sn|mrn|accession|barcode|url|(file|image)? ?(name|path)|"
    f"(?!(source|target|mouse)$)({SUBJECT_WORDS}) ?(id|{NUMBER_WORDS})?"
)
ALSO_MEASURED = "no|sn|key|order|unit"  # a gas, a metal, a scale, a rank
DATE = r"(.+ )?(date|datetime|time ?stamp)( .+)?|ts|epoch|unix ?time|.+ed at"
CLOCK = r"t|(.+ )?(time|elapsed|seconds)( .+)?|frame|step|tick"
SPLIT = "(cv |k ?)?fold|split|partition"
REMARK = "notes?|comments?|remarks?|description"


@cache
def words(heading: str) -> str:
    """`PatientID`, `patient_id` and ` Patient Id` are all `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", heading))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def says(pattern: str, heading: str) -> bool:
    return bool(re.fullmatch(pattern, words(heading)))


def are_words(headings: Sequence[str]) -> bool:
    """Whether they say more than the columns' numbers, as pandas writes those."""
    given = [heading for heading in headings if heading]
    return not all(heading.isdecimal() and int(heading) <= len(given) + 1 for heading in given)


def in_series(headings: Sequence[str]) -> list[bool]:
    """Whether each is one of three or more that differ only in a number, like pixel1, pixel2."""
    stems = [re.sub(r"\d+", "#", heading) for heading in headings]
    counts = Counter(stems)
    return [counts[stem] > 2 for stem in stems]


def match(wanted: Sequence[str], headings: Sequence[str]) -> list[int | None]:
    """Where among `headings` each wanted one is: as written, or else ignoring case and spacing."""
    places: list[int | None] = [None] * len(wanted)
    for spelling in (str, _loosely):
        taken = set(places)
        free: dict[str, list[int]] = {}
        for place in reversed(range(len(headings))):
            if place not in taken:
                free.setdefault(spelling(headings[place]), []).append(place)
        for index, heading in enumerate(wanted):
            if places[index] is None and (found := free.get(spelling(heading))):
                places[index] = found.pop()
    return places


def _loosely(heading: str) -> str:
    return re.sub(r"[\s_]+|(?<=[^\W\d])[.-]", "", normalize("NFKC", heading).casefold())
