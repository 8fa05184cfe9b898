import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.core.errors import LimitError
from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import loading, phrasings, translate
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer


def on(place, request, dialect="gnu", is_root=False, programs=()):
    return answer(request, loading.load(), Environment(place, dialect, is_root, programs))[0]


def test_a_proposal_has_steps_an_explanation_and_warnings(place):
    assert translate("create a folder named archive and move notes.txt into it", place) == Proposal(
        "mkdir -p archive && mv -n notes.txt archive/",
        "pattern",
        "files",
        "Creates the folder archive, then moves notes.txt into archive, overwriting nothing",
        ("mkdir -p archive", "mv -n notes.txt archive/"),
        ("notes.txt does not exist",),
    )


def test_a_typo_is_mended_in_a_keyword_and_never_in_a_name(place):
    proposal = translate("craete a folder named fodler", place)
    assert (proposal.command, proposal.warnings) == ("mkdir -p fodler", ('read "craete" as "create"',))


def test_sudo_is_left_out_for_root(place):
    request = "change the owner of a.txt to bo"
    assert on(place, request).command == "sudo chown bo a.txt"
    assert on(place, request, is_root=True).command == "chown bo a.txt"


def test_bsd_tools_get_their_own_flags(place):
    assert on(place, "replace cat with dog in n.txt", "bsd").command == "sed -i '' 's/cat/dog/g' n.txt"
    assert on(place, "find files older than 2 days", "bsd").command == "find . -type f -mmin +2880"
    assert isinstance(on(place, "capitalize each word in n.txt", "bsd"), NoAnswer)


def test_the_installed_program_is_preferred(place):
    assert on(place, "format all python files", programs=["ruff"]).command == "ruff format ."
    assert on(place, "format all python files").warnings == ("black is not installed",)


def test_no_answer_names_the_words_and_suggests_requests_that_work(place):
    result = translate("delete the frobnicated log files", place)
    assert '"frobnicated"' in result.reason
    assert any(text.startswith(("delete", "remove")) for text in result.suggestions)
    assert all(isinstance(translate(text, place), Proposal) for text in result.suggestions)


def test_limits(place):
    assert "80 words" in translate("delete " + "a.txt and " * 50 + "b.txt", place).reason
    with pytest.raises(LimitError):
        translate("x" * 5000, place)


@settings(max_examples=150)
@given(st.data())
def test_shuffled_words_never_raise(data):
    first, second = (data.draw(st.sampled_from(phrasings())).split() for _ in range(2))
    odd = data.draw(st.sampled_from(["", "''", ",", "\udcff", "and", "it", "(", "~", "*", "$"]))
    cut = data.draw(st.integers(0, len(first)))
    request = " ".join([*first[:cut], odd, *second[data.draw(st.integers(0, len(second))) :]])
    result = translate(request, Place.here())
    assert result.reason if isinstance(result, NoAnswer) else result.command


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_processes_read_the_patterns_at_the_same_time(place):
    script = """if True:
        import ai_cli, multiprocessing
        ai_cli.translate("list files")
        with multiprocessing.get_context("fork").Pool(4) as pool:
            answers = pool.map(ai_cli.translate, ["delete log files older than 7 days"] * 4)
        print(*{answer.command for answer in answers})
    """
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == translate("delete log files older than 7 days", place).command


def test_a_program_whose_name_starts_with_a_digit_is_called_in_powershell(place):
    assert translate("list the contents of a.7z", place._replace(shell="pwsh")).command.startswith("7z l")
