"""`write_file` replaces only text that the model has seen, and `edit_file` only what it names."""

from pathlib import Path

import pytest
from agent.replaying import Sitting, call, result_of, run, task

TEXT = "one\ntwo\nthree\nfour\n"
WRITE = call("write_file", path="f", content="mine\n")
TOKEN = "ghp_" + "a1B2" * 9


def read(first=None, last=None, path="f"):
    return call("read_file", path=path, start_line=first, end_line=last)


def edit(old, new):
    return call("edit_file", path="f", old=old, new=new)


def at_once(*turns):
    return {"calls": [each for turn in turns for each in turn["calls"]]}


@pytest.fixture(autouse=True)
def file(work):
    (work / "f").write_text(TEXT)
    return work / "f"


@pytest.mark.parametrize(
    "turns",
    [
        [read()],
        [read(3), read(1, 2)],
        [read(path="./sub/../f")],
        [read(), edit("two", "2\n2.5"), edit("one\n", "")],
        [read(1, 2), edit("one\n", "0\n0.5\n1\n"), read(5)],
        [read(1, 3), edit("four", "4")],
        [read(), call("write_file", path="f", content="own\n")],
        [read(), at_once(edit("two", "2"), edit("three", "3"))],
        [edit("absent", "x")],  # whose error quotes a short file
        [run("cat f")],
        [read(), run("touch f; chmod 600 f")],
    ],
)
def test_a_file_that_it_has_seen_whole_is_replaced(file, turns):
    assert task(*turns, WRITE).texts[-1] == "Changed f."
    assert file.read_text() == "mine\n"


@pytest.mark.parametrize(
    ("turns", "said"),
    [
        ([], "read it first"),
        ([read(1, 1), read(3, 3)], "haven't seen lines 2, 4 of"),
        ([read(1, 2), edit("one\n", "0\n0.5\n1\n"), read(6)], "haven't seen line 5 of"),
        ([read(1, 3), edit("fou", "4")], "haven't seen line 4 of"),
        ([edit("two", "2")], "haven't seen lines 1, 3-4 of"),
        ([call("search_files", pattern="o")], "read it first"),
        ([run("head -n 3 f")], "read it first"),
        ([read(), run("sed -i 4d f")], "has changed since"),
        ([read(1, 2), run("sed -i s/one/1/ f"), read(3)], "haven't seen lines 1-2 of"),
        ([read(), run("echo five >> f"), edit("two", "2")], "haven't seen lines 1, 3-5 of"),
        ([call("explore", question="what is in f?"), read(), "Four lines."], "read it first"),
    ],
)
def test_unseen_text_is_not_replaced(file, turns, said):
    assert said in task(*turns, WRITE).texts[-1]
    assert "three" in file.read_text()


def test_a_redirect_is_no_way_round_a_refusal(file):
    redirect = run("cat > f <<END\nmine\nEND")
    results = task(WRITE, redirect, run("echo five >> f"), read(), redirect).results
    assert [result.failed for result in results] == [True, True, False, False, False]
    assert (results[3].text, file.read_text()) == (f"{TEXT}five", "mine\n")


@pytest.mark.parametrize(
    "command",
    [
        "cat > f <<END\nmine\nEND",
        'name=f; mkdir d; cd d; echo mine > "../$name"',
        "grep -q absent f || echo mine | tee f",
        "cp g f",
        "echo mine > h && mv h f",
        ": > link",
    ],
)
def test_a_redirect_or_a_copy_needs_the_read_too(file, command):
    Path("g").write_text("mine\n")
    Path("link").symlink_to("f")
    refused, shown, replaced = task(run(command), read(), run(command)).results
    assert refused.text.startswith("Error: not run, as it would replace f: the file exists")
    assert (f"{shown.text}\n", replaced.failed, "one" in file.read_text()) == (TEXT, False, False)


@pytest.mark.parametrize(
    "commands",
    [
        ["grep -v one f > g && mv g f", "sort -o f f"],
        ["ls absent > g 2>&1 || true", "seq 3 > g", "cp f g", "cp g h", "echo mine > h"],
        [f"seq {n} > g; tail -n 1 g" for n in (10, 20, 30)],
        ["echo mine > old.log", "cp f dist/a.js"],
        ["cp f twin"],
        ["mv f g && echo mine > f"],
    ],
    ids=[
        "a filter",
        "its own output",
        "read back in part",
        "a build's output",
        "the same bytes",
        "moved away",
    ],
)
def test_a_command_that_loses_no_unseen_text_needs_no_read(commands):
    Path("dist").mkdir()
    for name, text in {"old.log": "old\n", "dist/a.js": "old\n", "twin": TEXT}.items():
        Path(name).write_text(text)
    assert [each.text for each in task(*map(run, commands)).results if each.failed] == []


@pytest.mark.parametrize(
    ("turns", "fails"),
    [
        ([run("cat > g <<END\nhello\nEND")], False),
        ([read(), run("mv f g")], False),
        ([run("mv f g")], True),
        ([run("cp f g")], True),
    ],
)
def test_a_commands_file_is_rewritten_only_if_its_text_is_in_the_conversation(turns, fails):
    assert task(*turns, call("write_file", path="g", content="mine\n")).results[-1].failed is fails


def test_an_edit_made_while_the_question_stands_stops_a_redirect(file):
    def edit_and_approve():
        file.write_text("the user's\n")
        return "y"

    sitting = task(read(), run("echo mine > f"), approves=None, replies=[edit_and_approve])
    assert ("has changed since" in sitting.texts[-1], file.read_text()) == (True, "the user's\n")


def test_a_read_in_the_same_reply_comes_too_late():
    assert [result.failed for result in task(at_once(read(), WRITE), WRITE).results] == [False, True, False]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ("café\n".encode("latin-1"), "not UTF-8"),
        ("café\n".encode("utf-16"), "not UTF-8"),
        ("cafe\n".encode("utf-16-le"), "not UTF-8"),
        ("é".encode() * 9 + b"\xff", "not UTF-8"),
        (f"a\nkey = {TOKEN}\n".encode(), "a secret in line 2"),
        (b"a\n" + b"word " * 4000, "haven't seen line 2 of"),
        (b"the same line\n" * 2000, "-2000 of the file"),
    ],
    ids=["Latin-1", "UTF-16", "UTF-16 unmarked", "a stray byte", "a secret", "a long line", "a long file"],
)
def test_a_read_that_left_something_out_does_not_count(file, data, said):
    file.write_bytes(data)
    assert said in task(read(), read(2, 2), WRITE).texts[-1]
    assert file.read_bytes() == data


def test_what_holds_no_text_or_only_its_own_needs_no_read(file):
    file.write_text("\n")
    own = [
        call("write_file", path=path, content=f"key={TOKEN}{n}\n") for path in ("g", "k.env") for n in "12"
    ]
    assert not any(result.failed for result in task(WRITE, *own).results)
    assert "may hold keys" in result_of(call("write_file", path="k.env", content="")).text


def test_the_users_edit_or_undo_between_tasks_is_kept(file):
    sitting = Sitting(read(), "Done.", WRITE, read(), WRITE, "Done.", WRITE, "Done.").enter("/agent look")
    file.write_text(TEXT + "the user's\n")
    sitting.enter("/agent write", "undo", "/agent again")
    assert ["has changed since" in text for text in sitting.texts] == [False, True, False, False, True]
    assert file.read_text() == TEXT + "the user's\n"


def test_a_new_conversation_has_seen_nothing_and_a_loaded_one_goes_on():
    sitting = Sitting(read(), edit("two", "2"), "Done.", WRITE, "Done.")
    assert "read it first" in sitting.enter("/agent look", "/reset", "/agent write").texts[-1]
    assert Sitting(WRITE, "Done.").enter("/load 2", "write").texts[-1] == "Changed f."


def test_a_reading_that_shortening_has_dropped_can_be_fetched_again(file):
    file.write_text("words\n" * 1000)
    sitting = Sitting(read(), "Done.", WRITE, call("read_output", number=1), WRITE, "Done.")
    sitting.enter("/agent look", "/compact", "/agent write")
    assert [result.failed for result in sitting.results] == [True, False, False]


@pytest.mark.parametrize(
    ("encoding", "mark", "new"),
    [
        ("utf-8", "\ufeff", "twö\n2"),
        ("utf-16-le", "\ufeff", "twö\n2"),
        ("utf-16-be", "\ufeff", "twö\n2"),
        ("utf-32-le", "\ufeff", "twö\n2"),
        ("latin-1", "", "2\n2"),
        ("cp437", "", "2\n2"),
    ],
)
def test_an_edit_keeps_the_encoding(file, encoding, mark, new):
    text = f"{mark}café\r\ntwo\r\nnaïve"
    file.write_bytes(text.encode(encoding))
    assert "\ntwo\n" in task(read(), edit("two", new)).texts[0]
    assert file.read_bytes() == text.replace("two", new.replace("\n", "\r\n")).encode(encoding)


def test_an_edit_does_not_mix_encodings(file):
    file.write_bytes(b"caf\xe9 two")
    mixed, guessed = task(edit("two", "twö"), edit("caf\ufffd", "tea")).texts
    assert ("must be ASCII" in mixed, "choose text beside it" in guessed) == (True, True)
    assert file.read_bytes() == b"caf\xe9 two"


def test_a_memory_in_another_encoding_is_not_rewritten(home):
    (path := Path(home, "ai-cli/agent/memory.md")).parent.mkdir(parents=True)
    path.write_bytes(b"- caf\xe9\n")
    assert (result_of(call("remember", fact="tabs")).failed, path.read_bytes()) == (True, b"- caf\xe9\n")
