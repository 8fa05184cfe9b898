from hypothesis import given
from hypothesis import strategies as st

from ai_cli.shell.tokens import tokens


@given(st.text("ab-= \t\n'\"\\`$()|&;<>#2\x1b\u00e9", max_size=30))
def test_no_character_is_lost(text):
    assert "".join(token.text for token in tokens(text)) == text


def test_kinds():
    found = [token.kind for token in tokens("X=1 grep -c 'a | b' 2>log | wc # done") if token.kind != "space"]
    assert " ".join(found) == "assignment program flag word redirect target operator program comment"
