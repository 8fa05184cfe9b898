"""What chmod's modes do to a file's permissions."""

import re
import stat
from functools import cache

_CLAUSE = r"([ugoa]+)((?:[-+=][rwxX]*)+)"
_WHO = {"u": 0o100, "g": 0o10, "o": 0o1}
_RIGHTS = {"r": 4, "w": 2, "x": 1}


def is_followed(mode: str) -> bool:
    """Not those that depend on the umask, copy other rights, or name a special bit."""
    return bool(re.fullmatch(rf"0?[0-7]{{3}}|{_CLAUSE}(,{_CLAUSE})*", mode))


@cache
def may_change(mode: str, old: int) -> bool:
    """Whether a mode that is followed may change a file whose `st_mode` is `old`."""
    bits = stat.S_IMODE(old)
    if bits & ~0o777:  # systems differ in what becomes of the special bits
        return True
    if mode.isdigit():
        return bits != int(mode, 8)
    for who, operations in re.findall(_CLAUSE, mode):
        classes = sum(_WHO[each] for each in set(who.replace("a", "ugo")))
        for sign, letters in re.findall(r"([-+=])(\w*)", operations):
            letters = letters.replace("X", "x" if stat.S_ISDIR(old) or bits & 0o111 else "")
            given = classes * sum(_RIGHTS[each] for each in set(letters))
            bits = bits & ~given if sign == "-" else (bits & ~(classes * 7) if sign == "=" else bits) | given
    return bits != stat.S_IMODE(old)
