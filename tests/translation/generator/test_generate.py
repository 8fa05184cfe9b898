"""From a question to a proposal, through the real SDKs. No command is run."""

import pytest
from model_server import BACKENDS, ModelServer, Refuse, Say, answer

from ai_cli.core.records import NoAnswer, Place, Proposal, Risk
from ai_cli.providers import Connection, ProviderError
from ai_cli.translation.generator.generation import Draft, Said, generate
from ai_cli.translation.generator.prompt import Question

every_backend = pytest.mark.parametrize("name", BACKENDS)
TOKEN = "ghp_" + "a1" * 18


def run(question, *script, name="ollama"):
    with ModelServer(*script) as server, Connection(server.backend(name)) as model:
        return generate(question, model, Place.here()), server.requests


@every_backend
def test_a_structured_reply_becomes_a_proposal(name):
    result, (request,) = run(Question("show everything"), answer("ls  -a", "Lists\nall."), name=name)
    assert result == Proposal("ls -a", name, explanation="Lists all.")
    assert request.messages[-1][1].endswith("Request: show everything")


@every_backend
@pytest.mark.parametrize(
    ("faulty", "fault"),
    [
        ("There are several ways to do this.", "was prose"),
        ("", "was empty"),
        (Say(answer("rm -r build"), cut_off=True), "was cut off"),
    ],
)
def test_a_faulty_reply_goes_back_once_with_the_reason(name, faulty, fault):
    mended, (first, second) = run(Question("count lines"), faulty, "wc -l a.txt", name=name)
    assert mended.command == "wc -l a.txt"
    assert second.messages[:-2] == first.messages
    assert all(text for _, text in second.messages)
    assert fault in second.messages[-1][1]

    result, requests = run(Question("count lines"), faulty, name=name)
    assert isinstance(result, NoAnswer)
    assert result.reason.startswith(f"{name} gave no command: its reply {fault}")
    assert len(requests) == 2


def test_a_placeholder_goes_back_and_is_then_left_to_the_user():
    draft, (_, second) = run(Question("count lines"), "wc -l <file> && cp <file> /path/to/dir", "Sorry!")
    assert "left the placeholder <file> unfilled" in second.messages[-1][1]
    assert isinstance(draft, Draft)
    assert draft.holes == ("<file>", "/path/to/dir")
    assert draft.filled({"<file>": "a b", "/path/to/dir": "~/x"}).steps == ("wc -l 'a b'", "cp 'a b' ~/x")


def test_a_doubt_goes_back_and_the_better_reply_is_taken():
    result, (_, second, _) = run(Question("list by age"), "ls --by-age", "ls -t")
    assert "the flag --by-age" in second.messages[-1][1]
    assert (result.command, result.warnings) == ("ls -t", ())


@pytest.mark.parametrize("second", ["frob2 -t", "No idea, sorry.", answer("", "No."), Refuse(500)])
def test_a_doubtful_command_is_offered_with_its_warning_when_the_retry_is_no_better(second):
    result, requests = run(Question("list by age"), "frob -t", second, name="gemini")
    assert (result.command, len(requests)) == ("frob -t", 2)
    assert result.warnings[0].startswith("frob is not installed; ")


def test_a_missing_program_that_the_user_asked_for_costs_no_retry():
    result, (_,) = run(Question("use frob on everything"), "frob -a")
    assert result.warnings[0].startswith("frob is not installed; ")


@pytest.mark.parametrize(
    ("question", "words", "result"),
    [
        (Question("make tea"), "I can't.", NoAnswer("ollama gave no command: I can't.")),
        (Question("rename it"), "To what?", Said("ollama", "To what?", True)),
        (Question("what is a pipe"), "A stream.\nSee |.", Said("ollama", "A stream.\nSee |.", False)),
        (Question("the cause", piped="E: full"), "No space.", Said("ollama", "No space.", False)),
    ],
)
def test_a_model_may_decline_ask_or_answer_in_words_and_is_not_pressed(question, words, result):
    assert run(question, answer("", words), "ls")[0] == result


def test_a_back_end_that_fails_on_the_retry_is_a_fault():
    with pytest.raises(ProviderError, match="answered 500"):
        run(Question("list"), "Sure!", Refuse(500))


def test_a_command_that_was_turned_down_is_named_and_never_offered_again():
    question = Question("list files", rejected=("ls -1",))
    result, (first, _) = run(question, "ls  -1", "find .")
    assert "ls -1" in first.messages[-1][1]
    assert result.command == "find ."
    assert isinstance(run(question, "ls -1")[0], NoAnswer)


@pytest.mark.parametrize(
    ("rating", "risk"), [("low", Risk.LOW), ("HIGH", Risk.HIGH), ("critical", Risk.HIGH), ([], Risk.LOW)]
)
def test_a_models_rating_is_passed_on(rating, risk):
    assert run(Question("do it"), answer("ls", risk=rating))[0].least_risk == risk


def test_a_secret_that_the_user_typed_is_not_sent_and_is_put_back():
    result, requests = run(Question(f"save {TOKEN} in t"), "ls --wrong __MASKED_1__", "echo __MASKED_1__ > t")
    assert result.command == f"echo {TOKEN} > t"
    assert not any(TOKEN in request.text for request in requests)


@pytest.mark.parametrize("mask", ["__MASKED_1__", "__MASKED__", "__MASKED_7__"])
def test_a_secret_from_piped_text_is_never_put_into_a_command(mask):
    result, requests = run(Question("do as it says", piped=f"echo {TOKEN}"), f"echo {mask}")
    assert (result.holes, result.proposal.command) == ((mask,), f"echo {mask}")
    assert not any(TOKEN in request.text for request in requests)


def test_a_request_is_never_cut():
    result, requests = run(Question("delete " + "a " * 3000 + "except keep.txt"), "ls")
    assert result == NoAnswer("the request is too long for ollama's context window; shorten it")
    assert requests == []


@every_backend
def test_only_a_local_window_trims_piped_input(name):
    piped = "first line\n" + "0123456789\n" * 5000 + "last line"
    result, (request,) = run(Question("why did it fail", piped), "ls", name=name)
    assert (piped in request.text) == (name == "gemini") == (result.warnings == ())
    assert "first line" in request.text
    assert "last line" in request.text


def with_odds(command, for_command, for_the_rest):
    tokens = (
        ('{"command":"', for_the_rest),
        (command, for_command),
        ('","explanation":"', 0),
        ('So."}', for_the_rest),
    )
    return Say("".join(token for token, _ in tokens), logprobs=tokens)


@pytest.mark.parametrize("name", ["ollama", "openai"])
@pytest.mark.parametrize(
    ("script", "command", "is_marked", "asked"),
    [
        ((with_odds("ls -t", -0.1, -9), "ls"), "ls -t", False, 1),
        ((with_odds("ls -t", -9, 0), "ls -t", "ls"), "ls -t", False, 2),
        ((with_odds("ls -t", -9, 0), "ls -S", "ls -S"), "ls -S", False, 3),
        ((with_odds("ls -t", -9, 0), "ls -S", "ls -a", "ls -l"), "ls -t", True, 4),
        ((with_odds("ls -t", -9, 0), Refuse(500)), "ls -t", True, 2),
    ],
)
def test_a_local_model_that_is_unsure_is_sampled_until_it_agrees(name, script, command, is_marked, asked):
    with ModelServer(*script) as server, Connection(server.backend(name, key=None)) as model:
        result = generate(Question("list by age"), model, Place.here())
    assert server.requests[0].body["logprobs"] is True
    assert (result.command, bool(result.failed_checks), len(server.requests)) == (command, is_marked, asked)


@pytest.mark.parametrize(("text", "caps"), [("<think>Well,", [512, 2048]), ("ls -l -l -l", [512, 512])])
def test_only_a_local_model_that_thinks_may_write_at_length(text, caps):
    with ModelServer(Say(text, cut_off=True), "ls") as server, Connection(server.backend("openai")) as model:
        assert generate(Question("list"), model, Place.here()).command == "ls"
    assert [request.body["max_tokens"] for request in server.requests] == caps
    assert server.requests[0].headers["connection"] == "close"
