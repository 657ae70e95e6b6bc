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


def shipped_configs() -> dict[str, Path]:
    """The configs lie inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[2]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(name: str | Path) -> Path:
    path = Path(name)
    if path.is_file():
        return path
    shipped = shipped_configs()
    if path.parent not in (Path(), Path("configs")):
        raise InputError(f"{path} is not a file; check the config's path")
    if path.stem.lower() not in shipped:
        raise InputError(f"{path} is not a file: {unknown('shipped config', path.stem, shipped)}")
    return shipped[path.stem.lower()]


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is over {MAX_BYTES // 1000} kB; give a YAML config")
    try:
        loader = _AsTyped(path.read_bytes())
        root = loader.get_single_node()
        if root is None:
            return None
        _check_nodes(root)
        return loader.construct_document(root)
    except InputError:
        raise
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"this is not valid YAML ({cause}); correct it") from None


def _check_nodes(root: yaml.Node) -> None:
    """Refuse a repeated key, of which PyYAML would silently keep the last."""
    pending, visited = [root], 0
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode) or normalise(key.value) in seen:
                    what = (
                        f"the key '{key.value}' is repeated"
                        if isinstance(key, yaml.ScalarNode)
                        else "a key is not a name"
                    )
                    raise InputError(
                        f"{what} on line {key.start_mark.line + 1}; give each key once"
                    )
                seen.add(normalise(key.value))
                if key.value != "<<":  # Any other key is a name, even `null`.
                    key.tag = yaml.resolver.BaseResolver.DEFAULT_SCALAR_TAG
                pending.append(value)
        elif isinstance(node, yaml.SequenceNode):
            pending.extend(node.value)
        visited += 1
        if visited + len(pending) > MAX_VALUES:
            raise InputError(f"the file stands for over {MAX_VALUES:,} values; use fewer aliases")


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
    if isinstance(value, str):
        return as_words(value)
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def named_items(value: object) -> Iterator[tuple[str | None, Any]]:
    """The items of `as_list`, each with its name if it has one."""
    for item in as_list(value):
        if isinstance(item, Mapping):
            yield from ((str(name), each) for name, each in item.items())
        else:
            yield None, item
