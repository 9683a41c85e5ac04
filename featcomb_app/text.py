"""Names made safe to print, and numbers and lists put into words."""

import math
import re
from collections.abc import Iterable

# Controls, line separators, the overrides that reverse the text after them, and undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""
    >>> print(printable("a\x1b[2J\n"))
    a\x1b[2J\n
    """
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode("ascii"), text)


def percent(share: float | None, digits: int = 1) -> str:
    """Only all is 100%, and only none is 0%.

    >>> percent(0.8125), percent(0.9998), percent(0.002, 0), percent(1), percent(None)
    ('81.2%', '>99.9%', '<1%', '100.0%', '-')
    """
    if share is None or math.isnan(share):
        return "-"
    least, share = 10.0 ** -(digits + 2), round(share, 6)
    if 0 < share <= least / 2:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least / 2 <= share < 1 else f"{share:.{digits}%}"


def span(interval: tuple[float, float]) -> str:
    return " to ".join(map(percent, interval))


def amount(value: float, scale: float = 0.0) -> str:
    """To the third digit of ``scale``, or of the value itself.

    >>> amount(4.4712), amount(12345.6), amount(2017.349, 12)
    ('4.47', '12,300', '2,017.3')
    """
    return f"{round(value, 2 - math.floor(math.log10(abs(scale or value) or 1))):,.12g}"


def counted(number: int, singular: str = "", plural: str = "") -> str:
    """
    >>> counted(1200), counted(1, "image"), counted(2, "class", "classes")
    ('1,200', '1 image', '2 classes')
    """
    return f"{number:,} {singular if number == 1 or not singular else plural or singular + 's'}".rstrip()


def listed(names: Iterable[str], most: int = 4) -> str:
    """
    >>> listed("ab"), listed("abcdef", 2)
    ('a and b', 'a, b and 4 more')
    """
    names = list(names)
    *others, last = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(others)} and {last}" if others else last
