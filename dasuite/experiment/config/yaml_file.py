"""Finding and reading a config's YAML file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from dasuite.declarations import as_words, normalise
from dasuite.errors import InputError, unknown

MAX_BYTES = 200_000
MAX_VALUES = 200_000  # aliases can make a short file stand for very many
KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _AsTyped(yaml.SafeLoader):
    """Leaves values as text, since `1.10` and `no` may be names. Declared types convert them."""

    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own way to set these)
        first: [each for each in resolvers if each[0] in KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse a repeated key, of which PyYAML would silently keep the last."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if normalise(key.value) in seen:
                line = key.start_mark.line + 1
                raise InputError(f"the key '{key.value}' is repeated on line {line}; give it once")
            seen.add(normalise(key.value))
            if key.value != "<<":  # Any other key is a name, even `null`.
                key.tag = self.DEFAULT_SCALAR_TAG
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        _refuse_too_many_values(node)
        return super().construct_document(node)


def _refuse_too_many_values(root: yaml.Node) -> None:
    nodes = [root]
    for node in nodes:  # The list grows as it is read.
        if isinstance(node, yaml.MappingNode):
            nodes += [part for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            nodes += node.value
        if len(nodes) > MAX_VALUES:
            raise InputError(f"the file stands for over {MAX_VALUES:,} values; use fewer aliases")


def shipped_configs() -> dict[str, Path]:
    """The configs lie inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[2]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(name: str | Path) -> Path:
    path, shipped = Path(name), shipped_configs()
    if path.is_file():
        return path
    if path.parent not in (Path(), Path("configs")):
        raise InputError(f"{path} is not a file; check the config's path")
    if path.stem.lower() not in shipped:
        raise InputError(f"{path} is not a file: {unknown('shipped config', path.stem, shipped)}")
    return shipped[path.stem.lower()]


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is over {MAX_BYTES // 1000} kB; give a YAML config")
    try:
        return yaml.load(path.read_bytes(), _AsTyped)
    except InputError:
        raise
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"this is not valid YAML ({cause}); correct it") from None


@contextmanager
def inside(place: str) -> Iterator[None]:
    """Say where in a config a fault is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def as_mapping(value: object, allowed: Sequence[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        found = "nothing" if value is None else f"{value!r:.60}"
        raise InputError(f"found {found} where keys and values belong; write `key: value`")
    for key in value:
        if allowed and normalise(key) not in allowed:
            raise unknown("key", key, allowed)
    return {normalise(key): each for key, each in value.items()}


def as_list(value: object) -> list[Any]:
    """A list; the same written as a mapping, or as words with commas; or a single item."""
    if isinstance(value, Mapping):
        return [{key: each} for key, each in value.items()]
    if isinstance(value, str | None):
        return as_words(value)
    return list(value) if isinstance(value, list | tuple) else [value]


def named_items(value: object) -> Iterator[tuple[str, Any]]:
    """The items of `as_list`, each as a name and what is written under it, if anything."""
    for item in as_list(value):
        for name, under in item.items() if isinstance(item, Mapping) else [(item, None)]:
            yield str(name), under
