from fixing import fixed, make
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.core.records import Place
from ai_cli.storage.failures import Failure
from ai_cli.translation.fixes import repair

PIECES = "gti git cat rm mkdir sudo cd push ntoes.txt a/b ./x --amned -r"
PIECES += " ' \" \\ $( ) ` | && ; > < # ~ * = é \udcff"


def test_a_fix_says_why_and_that_the_whole_line_runs_again():
    proposal = repair(Failure("echo a >> log; gti status", 127), Place.here())
    assert proposal.explanation == "there is no gti, but there is git"
    assert "whole line runs again" in proposal.warnings[0]


def test_a_here_document_is_left_alone():
    assert fixed("cat <<END\ngti status\nEND", 1) is None


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", " ", "\n"]), max_size=10), st.booleans())
def test_any_text_gets_another_command_or_none(pieces, is_spaced):
    make("notes.txt")
    command = (" " if is_spaced else "").join(pieces)
    assert fixed(command, 127) != command
