"""How a domain's features were found in its file, so that other files can be read alike."""

from dasuite.fitted import Fitted


class Columns(Fitted, tag="Columns"):
    """A feature here is one of the file's columns, before any category is encoded.

    Places count from 0 among the file's `count` columns. Only a table has them.
    """

    width: int  # once categories are encoded
    headings: tuple[str, ...] = ()  # of the features, if they have any
    categories: tuple[tuple[str, ...], ...] = ()  # of each feature; none for one of numbers
    label_heading: str = ""
    id_heading: str = ""
    left_out: tuple[str, ...] = ()  # the headings of the other columns
    count: int = 0
    places: tuple[int, ...] = ()  # of the features
    label_place: int | None = None
    id_place: int | None = None
    variable: str = ""  # that held the features, in a file of several
    sparse: bool = False  # whether they are too wide to be made dense
    first_index: int = 1  # the first feature's number in a libsvm file

    @property
    def features(self) -> int:
        return len(self.categories) or self.width
