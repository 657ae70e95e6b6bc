"""What the user says about a file: where its features, labels and identifiers are."""

from dasuite.spec import FileOptions, Side

NOTHING = "none"
HOW_TO_NAME = "with --src-{0} or --tgt-{0}, or with `{0}:` under `domains:`"
OPTIONS: dict[Side, str] = {"source": "--src-{0}", "target": "--tgt-{0}"}


class Names(FileOptions):
    @property
    def unlabelled(self) -> bool:
        return (self.labels or "").lower() == NOTHING

    @property
    def keeps_numbers(self) -> bool:
        """Whether the user says that no column of numbers is an identifier."""
        return (self.id or "").lower() == NOTHING

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The id and the columns to drop."""
        return (*([self.id] if self.id and not self.keeps_numbers else []), *self.drop)


def how_to_name(what: str, side: Side) -> str:
    return f"with {OPTIONS[side].format(what)}, or with `{what}:` under `domains:`"
