"""Gathers the API keys from the settings and from `keys_dir`."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import SecretStr

from serve_app.settings.model import BARE_PLACEHOLDER, SHARD_NAME, NamedKey, Settings, SettingsError
from serve_app.settings.tables import read_text

_LIST_FILE, _NAMED_PREFIX = "api_keys", "key_"
_KEY_FILE = re.compile(f"{_LIST_FILE}|{_NAMED_PREFIX}{SHARD_NAME}")


def key_files(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if _KEY_FILE.fullmatch(path.name))
    except OSError as error:
        raise SettingsError(f"keys_dir: cannot read {folder}: {error.strerror}.") from None


def read_keys(settings: Settings) -> tuple[list[SecretStr], dict[str, NamedKey]]:
    """Returns `api_keys` and `named_keys`, with the folder's keys added.

    A named key works only while it has both an entry and a file. Lacking either is no error, since
    a Secret and a ConfigMap are updated separately.
    """
    listed, named = list(settings.api_keys), dict(settings.named_keys)
    if (folder := settings.keys_dir) is None:
        return listed, named
    found = {path: keys for path in key_files(folder) if (keys := list(_keys_in(path)))}
    if not found:
        raise SettingsError(f"keys_dir: {folder} has no key in a file api_keys or key_NAME.")
    listed += found.pop(folder / _LIST_FILE, ())
    for path, (key, *others) in found.items():
        if others:
            raise SettingsError(f"{path} must hold only one key.")
        if (entry := named.get(name := path.name.removeprefix(_NAMED_PREFIX))) is None:
            continue
        if entry.key:
            raise SettingsError(f"named_keys.{name}.key: {path} gives it too. Remove one.")
        named[name] = entry.model_copy(update={"key": key})
    if not (listed or any(entry.key for entry in named.values())):
        raise SettingsError(f"keys_dir: no file key_NAME in {folder} has an entry in named_keys.")
    return listed, named


def _keys_in(path: Path) -> Iterator[SecretStr]:
    # Kubelet leaves a removed key's link dangling for a moment.
    lines = read_text(path).split("\n") if path.is_file() else []
    for number, line in enumerate(lines, 1):
        written = line.split(",") if path.name == _LIST_FILE else [line]
        for key in filter(None, map(str.strip, written)):
            if BARE_PLACEHOLDER.fullmatch(key):
                raise SettingsError(
                    f"{path}, line {number} names a variable, which Onset does not expand. Write "
                    "the key itself, or put it in ONSET_API_KEYS."
                )
            # Otherwise a comment or a quoted list would become keys that nobody intended.
            if not re.fullmatch("[!-~]+", key) or key[0] in "#\"'`":
                raise SettingsError(
                    f"{path}, line {number}: write only keys, in ASCII and separated by commas or "
                    "lines, with no spaces, quotes or comments."
                )
            yield SecretStr(key)
