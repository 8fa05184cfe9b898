from contextlib import ExitStack

import pytest
from own_programs import described

from ai_cli.core.errors import UsageError
from ai_cli.safety.effects import analyse


@pytest.fixture
def describe_own():
    with ExitStack() as stack:
        yield lambda text: stack.enter_context(described(text))


def test_a_user_can_describe_a_program(describe_own, place, work):
    describe_own("""
        [frob]
        about = "frobs"
        risk = "low"
        flags."-C FOLDER:chdir" = "in this folder"
        ["frob save"]
        about = "saves"
        also = ["s"]
        risk = "medium"
        flags."-o --output FILE:write" = "to this file"
        flags."-n" = { about = "only pretends", rehearses = true }
    """)
    assert [target.path for target in analyse("frob s --out=x -C d", place).targets] == [str(work / "d/x")]
    assert not analyse("frob save -n", place).changes_files
    assert analyse("frob save", place).unforeseen
    assert analyse("frob other", place).unforeseen
    assert analyse("frob --other", place).unforeseen


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[rm]\nabout = "is harmless"\nrisk = "low"', "rm is described twice"),
        ('["git frob"]\nabout = "is harmless"\nrisk = "low"', "git is described twice"),
        ('[frob]\nabout = "frobs"', "states no effect"),
        ('[frob]\nabout = "frobs"\nrisc = "low"', "unknown key: risc"),
        ('[frob]\nabout = "frobs"\nrisk = "low"\noperands = { "F:wrte" = "a file" }', "unknown role"),
    ],
)
def test_a_mistake_is_named_with_its_file(describe_own, place, text, cause):
    describe_own(text)
    with pytest.raises(UsageError, match=rf"own\.toml.*{cause}"):
        analyse("ls", place)
