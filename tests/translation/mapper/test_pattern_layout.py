"""Pattern files can be split, merged and renamed, and no answer and no user's pattern notices."""

import os
from pathlib import Path

import pytest
from ai_cli.patterns import FOLDER

from ai_cli.core import catalog
from ai_cli.core.errors import UsageError
from ai_cli.translation.mapper import examples, loading
from ai_cli.translation.mapper.compiling.compiler import compile_documents
from ai_cli.translation.mapper.grammar.library import Library

REQUESTS = Path(FOLDER, "requests")


def compiled(**files):
    """A name that starts with `user_` is a user's file."""
    paths = {name: os.path.join("own" if name.startswith("user_") else REQUESTS, name) for name in files}
    return Library(compile_documents({f"{paths[name]}.toml": {"format": 1} | files[name] for name in files}))


def saying(name, template="ping", **keys):
    return {"id": name, "say": template, "posix": "true", **keys}


def test_each_released_class_term_and_type_still_resolves():
    """A line of the list has a section, a scope and its names. To move one, see `docs/patterns.md`."""
    library, missing = loading.load(), []
    for line in Path(__file__).with_name("public_names.txt").read_text().splitlines():
        section, scope, *names = line.split()
        for name in names:
            try:
                (library.regex if section == "types" else library.rule)(f"{section}:{scope}.{name}")
            except KeyError:
                missing.append(f"{section}:{scope}.{name}")
    assert missing == []


@pytest.mark.slow
def test_no_example_is_won_by_the_order_of_the_ids():
    """If one is, give the more general of the two patterns `priority = -1`."""
    documents = {str(path): catalog.read_toml(path) for path in REQUESTS.rglob("*.toml")}
    patterns = [(pattern, file) for file in documents.values() for pattern in file.get("pattern", ())]
    for number, (pattern, file) in enumerate(sorted(patterns, key=lambda pair: pair[0]["id"])):
        pattern["priority"] = pattern.get("priority", file.get("priority", 0)) * len(patterns) + number
    backwards = Library(compile_documents(documents))
    assert [problem for each in backwards.patterns() for problem in examples.problems(each, backwards)] == []


def test_a_tie_goes_to_the_user_then_by_priority_then_by_id():
    library = compiled(
        a={"pattern": [saying("z"), saying("low", priority=-1)]},
        b={"pattern": [saying("y"), saying("zz", priority=1)]},
        user_c={"pattern": [saying("second"), saying("first")]},
    )
    owners = [form.owner for form in library.candidates(["ping"])]
    assert owners == ["user/second", "user/first", "zz", "y", "z", "low"]


def test_files_share_a_scope_and_may_hold_the_names_of_another():
    library = compiled(
        a={"scope": "net", "words": {"verb": "ping {host:word}", "old.count": "{times:number} times"}},
        b={"scope": "net", "pattern": [saying("shipped", "<verb> <old.count>")]},
        user_c={"pattern": [saying("own", "<net.verb> <old.count>")]},
    )
    assert library.pattern("shipped").slots == library.pattern("user/own").slots == ("host", "times")


def test_a_name_is_defined_once_in_a_scope():
    file = {"scope": "net", "words": {"verb": "ping"}}
    with pytest.raises(UsageError, match=r"b\.toml: .*a\.toml defines words:net\.verb too"):
        compiled(a=file, b=file)


@pytest.mark.parametrize("keys", [{"clears": "moved"}, {"not_after": {"moved": "Where to?"}}])
def test_a_state_must_be_set_by_some_pattern(keys):
    with pytest.raises(UsageError, match="pattern b: no pattern sets the state moved"):
        compiled(user_a={"pattern": [saying("b", **keys)]})
    assert (
        compiled(user_a={"pattern": [saying("b", **keys), saying("c", sets="moved")]}).pattern("user/c").sets
    )
