from pathlib import Path

from driving import APPROVING
from fixing import make
from model_server import ModelServer, answer
from terminal_driver import PROMPT, Terminal

from ai_cli.storage import failures


def test_the_prompt_offers_a_fix_after_a_failure():
    with Terminal() as user:
        user.expect(PROMPT).enter("!mkdir a/b", then="Run it?").enter("y", then="`fix` offers: mkdir -p a/b")
        assert not Path("a").exists()
        user.expect(PROMPT).enter("fix", then="risk: medium").expect("Run it?").enter("y", then=PROMPT)
        user.enter("fix", then="no failed command is known")
        user.expect(PROMPT).enter("fix 'ehco hi'", then="echo hi").expect("Run it?")
    assert Path("a/b").is_dir()


def test_a_model_gets_the_error_text_only_once_a_fix_is_asked_for():
    make("a.txt")
    with ModelServer(answer("wc -l a.txt")) as server, Terminal(env=server.settings("ollama")) as user:
        user.expect(PROMPT).enter("!echo $((6*7))nd; wc -7 a.txt", then="Run it?").enter(
            "y", then="`fix` asks ollama"
        )
        assert not server.requests
        user.expect(PROMPT).enter("fix", then="Run it?").enter("y", then="0 a.txt")
        assert "invalid option" in server.requests[0].text
        assert "42nd" not in server.requests[0].text


def test_a_plans_failed_step_is_repaired_offline():
    make("a.txt")
    plan = answer("touch x && mkdir a/b", steps=["touch x", "mkdir a/b"])
    with ModelServer(plan) as server, Terminal("frobnicate", env=server.settings("ollama")) as user:
        user.expect("Run it?").enter("y", then="[r]epair")
        server.requests.clear()
        user.enter("r", then="mkdir -p a/b").expect("Run it?")
        assert (user.enter("y").status(), server.requests) == (0, [])


def test_an_overheard_command_still_has_a_terminal_and_can_ask(work):
    make("a.txt")
    with Terminal(*APPROVING, "--command", "test -t 2 && rm -i a.txt && false") as user:
        assert user.expect("'a.txt'?").enter("y").status() == 1
    assert not Path("a.txt").exists()
    assert "a.txt" in failures.kept(str(work)).error_text


def test_what_may_want_the_keyboard_gets_the_very_terminal(work):
    with Terminal(*APPROVING, "--command", "sh -c 'tty; tty <&2; echo private >&2; exit 1'") as user:
        assert user.status() == 1
        first, second = (line for line in user.text.split("\n") if line.startswith("/dev/"))
    assert (first, failures.kept(str(work)).error_text) == (second, "")
