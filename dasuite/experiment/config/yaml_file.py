"""Reading a config's YAML, by path or by the name of a shipped one."""

from pathlib import Path
from typing import Any

import yaml

from dasuite.errors import InputError, unknown
from dasuite.methods.parameters import normalise

MAX_BYTES = 200_000
MAX_VALUES = 200_000  # aliases can make a short file stand for very many


def shipped_configs() -> dict[str, Path]:
    """They are inside the package in a wheel, and beside it in a checkout."""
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
        loader = yaml.SafeLoader(path.read_bytes())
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
                pending.append(value)
        elif isinstance(node, yaml.SequenceNode):
            pending.extend(node.value)
        visited += 1
        if visited + len(pending) > MAX_VALUES:
            raise InputError(f"the file stands for over {MAX_VALUES:,} values; use fewer aliases")
