"""Keys in word2vec's formats, where a space ends a key and a line break ends a row.

Such characters are written as Unicode's pictures of them, as in "New␠York". Unlike an
underscore, that can be undone, and other tools' files almost never hold one.
"""

import re

_PICTURES = 0x2400  # of U+0000 to U+0020, in order
_QUOTE = "\u2422"  # goes before a picture, or itself, that the key really has

_TO_ESCAPE = re.compile(f"[\0- \u2400-\u2420{_QUOTE}]")
_ESCAPED = re.compile(f"{_QUOTE}([\u2400-\u2420{_QUOTE}])|[\u2400-\u2420]")


def escape_key(key: str) -> str:
    return _TO_ESCAPE.sub(_escape, key)


def unescape_key(key: str) -> str:
    return key if key.isascii() else _ESCAPED.sub(_unescape, key)


def _escape(match: re.Match[str]) -> str:
    return chr(_PICTURES + ord(match[0])) if match[0] <= " " else _QUOTE + match[0]


def _unescape(match: re.Match[str]) -> str:
    return match[1] or chr(ord(match[0]) - _PICTURES)
