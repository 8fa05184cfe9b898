"""The folder's tables, and those that words such as "the sales file" or "all access logs" describe."""

import os
import re
from collections.abc import Iterator

from ai_cli.tables.formats import format_of, oldest_first, stem_of
from ai_cli.translation.mapper.meaning.environment import Environment

_MOST_FILES = 12
_PHRASE = (
    r"(?i)\b(?:in|from|across|through|does|has|summari[sz]e|(?:rows?|columns|summary) of|(?P<of>of)) "
    r"(?P<words>(?P<all>all (?:of )?)?(?P<the>(?:the|my|our) )?"
    r"(?:(?:rotated|nginx|apache|web|server|bank) )*(?:{})\b(?![-./]\w))"
)
_LOGS = r"log(?P<plural>s| files)?(?: file)?"
_SHEETS = "(?:(?:csv )?file|csv|spreadsheet|sheet|export|table|data)"


def tables_here(env: Environment) -> list[str]:
    """Without a log's rotated copies. Empty if there are too many to choose from."""
    names = (name for name in sorted(env.names_in(".")) if format_of(name) not in (None, "sqlite"))
    found = [name for name in names if name[-1].isalpha() and not name.endswith(".gz") and '"' not in name]
    return found if len(found) <= _MOST_FILES else []


def is_rotated(name: str, env: Environment) -> bool:
    folder, name = os.path.split(name)
    return any(other != name and oldest_first(other)[0] == name for other in env.names_in(folder or "."))


def quoted(name: str) -> str:
    return f'"{name}"' if re.search(r"[\s(),;]", name) else name


def with_names(request: str, env: Environment) -> Iterator[str]:
    """The request with a file's name for its description, for each file that fits."""
    for name in tables_here(env):
        is_log = format_of(name) == "log"
        word = "|".join(re.findall(r"[^\W\d_]{3,}", stem_of(name))) or "(?!)"
        own, noun = f"(?P<own>(?:{word})s?(?: (?:{word}))*)", _LOGS if is_log else _SHEETS
        # "The logs" and "the spreadsheet" need no word of the name, and "the timesheet" needs no noun.
        phrase = f"(?:{own} )?{noun}" + f"|(?P<bare>{word})" * (not is_log)
        if not (found := re.search(_PHRASE.format(phrase), request)):
            continue
        # "The size of the logs" is about files, and "the total of sales" is about a column.
        if not (found["own"] or found["the"] or found["all"]) or (found["of"] and (is_log or found["bare"])):
            continue
        star = "*" * bool(is_log and (found["plural"] or found["all"]) and is_rotated(name, env))
        yield request[: found.start("words")] + quoted(name + star) + request[found.end("words") :]
