import os
from pathlib import Path

import pytest
from model_server import stopped_server
from scratch import fill, picture, shell
from terminal_driver import CLEAR_LINE, PROMPT, TAB, UP, Terminal


@pytest.fixture
def prompt(work):
    fill(work)
    with Terminal() as terminal:
        yield terminal.expect(PROMPT)


def run(prompt, line):
    return prompt.enter(line, then="Run it?").enter("y", then=PROMPT)


def test_ask_see_run_undo(prompt, work):
    before = picture(work)
    prompt.enter("Clean up all .pyc files in the project", then="-delete")
    for shown in ("risk: high", "undo: full", "deleted  src/pkg/util.pyc", "Run it?"):
        prompt.expect(shown)
    assert picture(work) == before
    prompt.enter("y", then=PROMPT)
    assert not Path("src/pkg/util.pyc").exists()
    prompt.enter("undo", then="Take back which?").enter(then="Undid").expect(PROMPT)
    assert picture(work) == before
    prompt.enter("REDO", then="Redid").expect(PROMPT)
    assert not Path("src/pkg/util.pyc").exists()


@pytest.mark.parametrize("keys", ["exit\r", "Quit\r", "q\r", "bye\r", "/exit\r", "/quit\r", "\x04"])
def test_ways_to_leave(keys):
    with Terminal() as terminal:
        assert terminal.expect(PROMPT).type(keys).status() == 0


def test_enter_approves_only_what_is_low(prompt):
    prompt.enter("!cat notes.txt | rev", then="Run it?").enter(then="seton")
    prompt.expect(PROMPT).enter("!rm notes.txt", then="Run it?").enter(then="not run")
    assert Path("notes.txt").exists()


def test_cd_and_export_carry_over(prompt, work):
    run(prompt, "!mkdir w && cd w && export N=3")
    prompt.enter("!pwd; echo N=$N.", then="Run it?").enter(then=f"{work}/w\nN=3.").expect(PROMPT)
    prompt.enter("undo", then="Take back which?").enter(then="Undid").expect(PROMPT)
    prompt.enter("!pwd", then="the working folder is gone")


def test_a_command_gets_the_terminal_and_ctrl_c_stops_only_it(prompt):
    prompt.enter("!read -p 'name? ' n; echo hello $n > name; cat name -", then="Run it?")
    prompt.enter("y", then="\nname?").enter("Ada", then="\nhello Ada").type("\x03", then=PROMPT)
    assert Path("name").read_text() == "hello Ada\n"
    prompt.type("half a line", then="half a line").type("\x03", then=PROMPT).enter("help", then="/strict")


def test_an_edited_command_is_judged_and_asked_about_again(prompt):
    prompt.enter("!cat notes.txt", then="risk: low").expect("Run it?").enter("e", then="edit: cat notes.txt")
    prompt.enter(CLEAR_LINE + "rm -r docs", then="risk: high").expect("Run it?").enter("y", then=PROMPT)
    assert not Path("docs").exists()


def test_revise_explain_preview_and_another_offline(prompt):
    shell("touch logs/new.log")
    prompt.enter("delete log files", then="2 deleted").expect("Run it?")
    prompt.enter("r", then="What should change?").enter("older than 7 days", then="1 deleted").expect(
        "Run it?"
    )
    prompt.enter("x", then="-name").expect("Run it?")
    prompt.enter("p", then="-old").expect("Run it?")
    prompt.enter("a", then="needs a model").expect("Run it?").enter("y", then=PROMPT)
    assert os.listdir("logs") == ["new.log"]


def test_files_that_appear_while_the_user_decides_are_shown_first(prompt):
    prompt.enter("!rm logs/*.log", then="Run it?")
    shell("touch logs/late.log")
    prompt.enter("y", then="changed while you were deciding").expect("logs/late.log").expect("Run it?")
    assert len(os.listdir("logs")) == 3


def complete(prompt, keys, line):
    """Waits for the line itself, since a menu shows the same words first."""
    prompt.type(keys + TAB)
    while f"{PROMPT} {line}" not in prompt.text:
        assert prompt._read(), prompt.text
    return prompt


def test_completion(prompt):
    complete(prompt, "/str", "/strict")
    complete(prompt, " of", "/strict off").enter(then="strict: off").expect(PROMPT)
    complete(prompt, "delete my", 'delete "my file.txt"').enter(then="rm 'my file.txt'")
    prompt.expect("Run it?").enter("n", then=PROMPT).type("show disk u" + TAB, then="sage")


def test_history_lasts_and_the_up_arrow_recalls_it(prompt):
    run(prompt, "create folder named projects")
    assert prompt.enter("exit").status() == 0
    with Terminal() as later:
        later.expect(PROMPT).type(UP, then="create folder named projects").type("\x03", then=PROMPT)
        for phrase in ("/history", "show ai-cli history", "AI-CLI history", "cli history", "show history"):
            later.enter(phrase, then="   1  20").expect("mkdir").expect(PROMPT)


def test_settings_at_the_prompt(prompt):
    prompt.enter("/strict on", then="strict: on").expect(PROMPT).enter("!./run.sh", then="refused")
    prompt.expect(PROMPT).enter("/Mode LLM", then="Set one up now?").enter("n", then="no model is set up")
    prompt.expect(PROMPT).enter("/mode fallback", then="offline patterns only")
    prompt.expect(PROMPT).enter("/model ollama tiny", then="ollama, tiny")
    prompt.expect(PROMPT).enter("/config", then="OLLAMA_MODEL = tiny")
    prompt.expect(PROMPT).enter("/stirct", then="did you mean /strict?")


def test_a_conflict_offers_skip_and_force(prompt):
    run(prompt, "!rm a.txt b.txt")
    shell("echo mine > b.txt")
    prompt.enter("undo 1", then="b.txt: recreated since").expect("[s]kip").enter("s", then="Undid part of")
    assert (Path("a.txt").exists(), Path("b.txt").read_text()) == (True, "mine\n")


def test_a_dry_run_prompt_asks_and_changes_nothing(work):
    fill(work)
    before = picture(work)
    with Terminal("--dry-run") as terminal:
        terminal.expect(PROMPT).enter("delete a.txt", then="deleted  a.txt").expect(PROMPT)
        assert "Run it?" not in terminal.text
    assert picture(work) == before


def test_offline_work_goes_on_after_a_back_end_fails():
    with Terminal(env=stopped_server().settings("ollama")) as terminal:
        terminal.expect(PROMPT).enter("frobnicate the widgets", then="ollama: no answer").expect(PROMPT)
        run(terminal, "create folder named projects")
    assert Path("projects").is_dir()
