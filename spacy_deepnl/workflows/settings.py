"""Changing a config by dotted names, writing it out, and explaining its faults."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from spacy.util import dict_to_dot
from thinc.api import Config, ConfigValidationError

from spacy_deepnl.files import InputError


def apply_overrides(config: Config, overrides: Mapping[str, Any]) -> None:
    """Change settings that exist, or add whole sections. Anything else is a typo."""
    for path, value in overrides.items():
        *parents, key = path.split(".")
        section: Any = config
        for parent in parents:
            section = section.get(parent) if isinstance(section, dict) else None
        is_known = isinstance(section, dict) and (
            key in section or isinstance(value, dict)
        )
        if not (parents and is_known):
            close = get_close_matches(path, dict_to_dot(config), n=1)
            hint = f"did you mean {close[0]}?" if close else "see `deepnl config`"
            raise InputError(f"the config has no setting {path}; {hint}")
        # spaCy takes a dropout that is not a float for a schedule.
        is_whole_float = type(value) is int and isinstance(section.get(key), float)
        section[key] = float(value) if is_whole_float else value


def config_text(config: Config) -> str:
    """The config as a file that `spacy train` reads back unchanged."""
    # spaCy writes "$" as "$$", and then does not undo that. JSON's escape survives.
    return config.to_str().replace("$$", r"\u0024")


@contextmanager
def explaining_config_errors() -> Iterator[None]:
    """Turn spaCy's complaints about settings, which quote the config, into one line."""
    try:
        yield
    except InputError:
        raise
    except ConfigValidationError as error:
        faults = [
            f"{'.'.join(filter(None, [error.parent, *map(str, fault['loc'])]))}: "
            f"{fault['msg']}"
            for fault in error.errors or []
        ]
        reason = "; ".join(faults) or error.desc or error.title
        raise InputError(f"bad setting in the config: {reason}") from error
    except ValueError as error:
        reason = re.split(r"\n|Available names", str(error).strip())[0]
        raise InputError(f"bad setting in the config: {reason}") from error
