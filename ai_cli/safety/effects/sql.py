"""Tells a plain query from SQL that changes something."""

import re
from typing import TYPE_CHECKING

from ai_cli.core.records import Risk
from ai_cli.safety.effects.values import DOWNLOADED, LOCAL_DATA, is_known

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

_STRING = r"'[^']*'"
# Dialects disagree on escapes, comments and quoting, and each disagreement can hide a statement.
_DISPUTED = r"\\|--|/\*|#|\$"
_QUERY = r"select|with|show|describe|desc|explain|values|table|use"
_LISTING = (
    r"\\(?:d[a-zA-Z]{0,3}\+?|l\+?|list|conninfo|x|q)(?: +[\w.*\"]+)?"
    r"|\.(?:tables|schema|databases|indexes|indices|dump|headers?|mode|fullschema|quit|exit)(?: +[\w%]+)*"
    r"|pragma +(?:table_x?info|table_list|index_list|index_info|foreign_key_list|database_list"
    r"|integrity_check|quick_check)(?: *\([\w'\" ]*\))?"
)
_CHANGING = r"\b(?:insert|update|delete|merge|drop|truncate|alter|into|grant|call|exec|execute|copy|system)\b"
_PURE = """
    select from where and or not in on as by over exists any all join using values when then else having
    union filter between like distinct with explain count sum avg min max total coalesce nullif ifnull cast
    lower upper length char_length substr substring trim concat replace round floor ceil abs now date time
    datetime strftime extract date_trunc date_format to_char year month day age version database user
    current_database row_number rank dense_rank lag lead group_concat string_agg array_agg json_extract
    sqlite_version hex random randomblob instr printf format ltrim rtrim left right iif if greatest least
    julianday unixepoch json json_object json_array json_agg jsonb_agg jsonb_pretty json_each
    json_group_array split_part position regexp_replace unnest generate_series array_length stddev variance
    median percentile_cont within group first_value last_value ntile sqrt pow power mod ceiling curdate
    datediff date_add date_sub date_part to_date to_timestamp from_unixtime unix_timestamp md5
    current_schema pg_indexes_size pg_is_in_recovery varchar decimal numeric typeof pg_size_pretty
    pg_database_size pg_relation_size pg_total_relation_size pg_table_size
"""  # the only words that may stand before a parenthesis: any other function may change something
_DROPPED = "table|database|schema|keyspace|view|index|user|role"
_LOSSES = {
    rf"\bdrop\s+({_DROPPED})\s+(?:if\s+exists\s+)?([^\s;]+)": "drops the {} {}",
    r"\btruncate\s+(?:table\s+)?([^\s;]+)": "empties the table {}",
    r"\bdelete\s+from\s+([^\s;]+)": "deletes rows of {}",
}


def note_statements(call: "Invocation", text: str) -> None:
    call.marks += LOCAL_DATA
    if is_known(text) and only_queries(text):
        return
    ledger = call.ledger
    for pattern, wording in _LOSSES.items():
        for found in list(re.finditer(pattern, text, re.IGNORECASE))[:5]:
            *kinds, name = found.groups()
            ledger.concern(Risk.HIGH, f"{call.name} {wording.format(*map(str.lower, kinds), name)}")
    what = "downloaded SQL" if DOWNLOADED in text else "SQL"
    ledger.concern(Risk.HIGH, f"{call.name} runs {what} that may change the database")
    ledger.beyond("changes to a database")
    ledger.cannot_foresee(f"{call.name} may write files")


def only_queries(text: str) -> bool:
    lines = [
        line for line in text.splitlines() if not re.fullmatch(_LISTING, line.strip(" ;"), re.IGNORECASE)
    ]
    text = "\n".join(lines).removesuffix("\\G")
    if re.search(_DISPUTED, text) or re.search(r"(?m)^\s*[.!]", text):
        return False
    if "'" in "".join(re.findall(r'"[^"]*"|`[^`]*`|\[[^][]*\]', text)):
        return False
    bare = re.sub(_STRING, "''", text).lower()
    if re.search(_CHANGING, bare) or not set(_PURE.split()).issuperset(
        re.findall(r"\b(\w++)[\"`\]]?\s*\(", bare)
    ):
        return False
    return all(re.match(rf"\s*(?:$|(?:{_QUERY})\b)", statement) for statement in bare.split(";"))
