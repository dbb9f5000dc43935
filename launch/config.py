"""Finding and reading the TOML files that describe sweeps and sites."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sst.data.text import read_text
from sst.errors import UserError, unknown

BUNDLED = Path(__file__).with_name("bundled")
FOLDERS = {"sweep": BUNDLED / "jobs", "site": BUNDLED / "sites"}


def locate(kind: str, name: str) -> str:
    """A bundled name as it is, or a file's absolute path. Either means the same from any folder."""
    bundled = [path.stem for path in FOLDERS[kind].glob("*.toml")]
    if name in bundled:
        return name
    path = Path(name).expanduser()
    if path.is_file() or path.suffix or path.name != name:
        return str(path.absolute())
    raise unknown(kind, name, bundled)


def path_of(kind: str, located: str) -> Path:
    return Path(located) if Path(located).is_absolute() else FOLDERS[kind] / f"{located}.toml"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from error


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def key_and_value(option: str, text: str) -> tuple[str, str]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise UserError(f"{option} {text!r}: expected KEY=VALUE")
    return key, value
