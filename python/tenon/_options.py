"""Turn keywords into the library's options. Their one table is in the library."""

import os
from collections.abc import Iterable, Mapping

from tenon import _core
from tenon._errors import UsageError

Setting = tuple[str] | tuple[str, bytes]  # the arguments of Query.set

_VALUE_NAMES = {name: value for name, value, *_ in _core.OPTIONS}


def _keyword(name: str) -> str:
    return name.replace("-", "_")


def keywords_of(command: int) -> frozenset[str]:
    return frozenset(_keyword(name) for name, *_, takers in _core.OPTIONS if takers & command)


def describe(command: int) -> str:
    """The end of a docstring that lists the command's options."""
    return "    Options:\n" + "".join(
        f"        {_keyword(name)}={value or True}: {text}\n"
        for name, value, group, text, takers in _core.OPTIONS
        if group and takers & command
    )


def _bytes(keyword: str, value: object) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if hasattr(value, "__float__") and not isinstance(value, bool):
        return str(value).encode()
    raise TypeError(f"{keyword} takes text, a path or a number, not {type(value).__name__}")


def _quoted(name: bytes) -> bytes:
    return b'"' + name.replace(b'"', b'""') + b'"'


def _needs_quotes(text: bytes) -> bool:
    return text != text.strip() or (b"," in text and b'"' not in text)


def _listed(keyword: str, items: Iterable[object]) -> bytes:
    """One value with commas. Each item stays one, whatever it holds."""
    if isinstance(items, Mapping):
        pairs = ((_bytes(keyword, left), _bytes(keyword, right)) for left, right in items.items())
        return b",".join(_quoted(left) + b"=" + _quoted(right) for left, right in pairs)
    texts = (_bytes(keyword, item) for item in items)
    return b",".join(_quoted(text) if _needs_quotes(text) else text for text in texts)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _values(keyword: str, value_name: str, value: object) -> list[bytes]:
    """A collection is one value with commas where the option takes that, and else repeats it."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [_bytes(keyword, value)]
    if value_name != "COLUMNS" and "," not in value_name:
        return [_bytes(keyword, item) for item in value]
    if isinstance(value, Mapping):
        return [_listed(keyword, value)]
    items = list(value)
    if not any(map(_is_collection, items)):
        return [_listed(keyword, items)]
    return [_listed(keyword, step if _is_collection(step) else [step]) for step in items]


def settings(options: Mapping[str, object]) -> list[Setting]:
    """None and False leave an option unset. Unknown names are for the library to refuse."""
    found: list[Setting] = []
    for keyword, value in options.items():
        name = keyword.replace("_", "-")
        if name not in _VALUE_NAMES or value is True:
            found.append((name,))
        elif value is None or value is False:
            continue
        elif value_name := _VALUE_NAMES[name]:
            found += [(name, one) for one in _values(keyword, value_name, value)]
        else:
            raise UsageError(f"{keyword} takes True or False, not {value!r}")
    return found
