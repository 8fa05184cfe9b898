import os
import shutil
import stat
import sys
from functools import partial

import pytest
from agent.replaying import PYTHON, Sitting, call, make_calculator, result_of, run, set_settings, task
from hypothesis import given, settings
from hypothesis import strategies as st
from scratch import picture, shell

from ai_cli.agent import editing, read_tools
from ai_cli.agent.workspace import ToolError
from ai_cli.safety.masking import mask_file

TOKEN = "ghp_" + "a1B2" * 9


def test_a_listing_has_sizes_and_goes_as_deep_as_asked(work):
    shell("mkdir -p a/b node_modules/x; printf 12345 > a/f; touch a/b/g; ln -s /etc l")
    assert task(call("list_directory"), call("list_directory", path=".", depth="2")).texts == [
        "a/\nl -> /etc\nnode_modules/",
        "a/\na/b/\na/f (5 B)\nl -> /etc\nnode_modules/",
    ]


def test_a_read_takes_a_range_and_says_when_it_is_capped(work):
    (work / "n").write_text("".join(f"{n}\n" for n in range(1, 10001)))
    (work / "wide").write_text("x" * 50000)
    ranged, capped, past, wide = task(
        call("read_file", path="n", start_line=3, end_line=4),
        call("read_file", path="n"),
        call("read_file", path="n", start_line=10001),
        call("read_file", path="wide"),
    ).texts
    assert ranged == "3\n4\n[lines 3-4 of 10000]"
    *_, last, note = capped.split("\n")
    assert note == f"[lines 1-{last} of 10000; no more fit, so go on with start_line={int(last) + 1}]"
    assert past == "Error: there are no such lines; it has 10,000 lines"
    assert wide.endswith("[this line is cut short; it has 50,000 characters]")


def test_a_search_passes_over_links_binaries_and_keys(work, home):
    (home / "outside").write_text("add(")
    shell("echo 'x = add(1)' | tee a.py b.txt .env")
    shell(f"printf 'add(\\0' > c.bin; ln -s {home} l; ln -s l/outside m")
    assert task(
        call("search_files", pattern="add("), call("search_files", pattern=r"\d", glob="*.py")
    ).texts == [
        "a.py:1: x = add(1)\nb.txt:1: x = add(1)",
        "a.py:1: x = add(1)",
    ]


def test_a_search_that_would_never_end_is_stopped(work, monkeypatch):
    monkeypatch.setattr(read_tools, "_SEARCH_SECONDS", 0.1)
    (work / "a").write_text("a" * 60 + "b")
    assert "was stopped" in result_of(call("search_files", pattern="(a+)+$")).text


def test_the_map_has_definitions_and_gits_changes(work):
    make_calculator(work)
    shell("git init -qb main; echo '*.log' > .gitignore; touch x.log; git add calc.py .gitignore")
    before = picture(work)
    text = result_of(call("repository_map")).text
    assert all(line in text.split("\n") for line in ("A  calc.py", "?? test_calc.py", "calc.py: add, double"))
    assert "x.log" not in text
    assert picture(work) == before


def test_an_edit_leaves_all_other_bytes_the_mode_and_a_link(work):
    (work / "f").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\ncaf\xe9\nend")
    (work / "f").chmod(0o751)
    (work / "l").symlink_to("f")
    assert not result_of(call("edit_file", path="l", old="one\ntwo", new="1\n2\n2.5")).failed
    assert (work / "f").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n2.5\r\nthree\r\ncaf\xe9\nend"
    assert (stat.S_IMODE((work / "f").stat().st_mode), sorted(os.listdir())) == (0o751, ["f", "l"])
    assert (work / "l").is_symlink()


def test_a_rewritten_file_keeps_its_mark_and_line_ends(work):
    (work / "f").write_bytes(b"\xef\xbb\xbfone\r\n")
    assert task(call("read_file", path="f"), call("write_file", path="f", content="1\n2\n")).texts[0] == "one"
    assert (work / "f").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n"


def test_any_edit_changes_only_its_match(work):
    around = st.binary(max_size=20).filter(lambda data: b"<" not in data and b"\xfe" not in data)

    @settings(max_examples=60)
    @given(around, around, st.text(alphabet="ab .*\\", max_size=5))
    def check(head, tail, new):
        (work / "f").write_bytes(head + b"<(.*)>" + tail)
        assert editing.edited("f", "<(.*)>", new).after == head + new.encode() + tail

    check()


@pytest.mark.parametrize(
    ("old", "said"), [("aa", "more than once"), ("retrun x", "nearest is line 2"), ("", "empty")]
)
def test_an_edit_needs_exactly_one_match(work, old, said):
    (work / "f").write_text("aaa\nreturn x\n" + "#\n" * 500)
    with pytest.raises(ToolError, match=said):
        editing.edited("f", old, "y")


def test_a_failed_edit_shows_a_short_file_unless_it_holds_keys(work):
    shell("echo 'a = 1' | tee f .env")
    texts = task(*(call("edit_file", path=path, old="b", new="c") for path in ("f", ".env"))).texts
    assert texts == [
        "Error: `old` is not in the file. Copy `old` from its text, or rewrite it with write_file:\na = 1\n",
        "Error: `old` is not in the file",
    ]


def test_an_error_tells_a_small_model_how_to_go_on(work):
    shell("mkdir src; printf 'def f():\\n\\treturn 1\\n' > src/calc.py")
    set_settings("max_failures = 99")
    editing = partial(call, "edit_file", path="src/calc.py")
    calls = {
        "did you mean src/calc.py?": call("read_file", path="calc.py"),
        "relative to it, such as calc.py": call("read_file", path="/path/to/calc.py"),
        'call run_shell with {"command": "..."}': call("run_shell", line="ls"),
        "content must be one string": call("write_file", path="a.json", content={"a": 1}),
        "path is given twice": call("read_file", path="a", file="b"),
        "from this:\ndef f():\n\treturn 1": editing(old="def f():\n    return 1", new=""),
        "line breaks differ": editing(old="f():\\n\treturn", new=""),
        "are the same": editing(old="1", new="1"),
    }
    for said, result in zip(calls, task(*calls.values()).results, strict=True):
        assert (result.failed, said in result.text) == (True, True), result.text


def test_other_names_of_arguments_are_taken_and_a_repeated_call_is_pointed_out(work):
    (work / "f").write_text("a\n")
    reading, wrong = (
        call("read_file", file_path="f", end_line=""),
        call("edit_file", path="f", old="x", new="y"),
    )
    texts = task(
        reading, wrong, reading, wrong, call("edit_file", file="f", old_str="a", new_str="b"), reading
    ).texts
    assert ["same call before" in text for text in texts] == [False, False, True, True, False, False]
    assert texts[-1] == "b"


def test_a_bad_call_is_an_error_for_the_model(work):
    shell("mkdir d; mkfifo pipe; printf '\\0' > bin; echo x > f; ln -s loop loop; touch $'caf\\xe9'")
    set_settings("max_failures = 99")
    calls = {
        "no tool fly": call("fly"),
        "path is missing": call("read_file"),
        "no argument colour": call("read_file", path="f", colour="red"),
        "path must be": call("read_file", path=["f"]),
        "start_line must be": call("read_file", path="f", start_line="first"),
        "depth must be": call("list_directory", depth=1e999),
        "is a folder": call("write_file", path="d", content=""),
        "not an ordinary file": call("read_file", path="pipe"),
        "not UTF-8 text": call("read_file", path="bin"),
        "Not a directory": call("write_file", path="f/g", content=""),
        "not a path": call("read_file", path="a\0b"),
        "too long": call("write_file", path="x" * 300, content=""),
        "symbolic links": call("read_file", path="loop"),
        "surrogate pair": call("write_file", path="s", content="\ud800"),
        "surrogates not allowed": call("read_file", path="\ud800"),
        "not a command": run(" "),
        "cannot access": run("ls $'\\0' $(cat gone)"),
        "No such file": call("run_python", path="gone.py"),
        "no output 99": call("read_output", number=99),
        "no such note": call("read_note", name="../../f"),
        "not a JSON object": {"calls": [{"name": "read_file", "arguments": [1]}]},
    }
    before = picture(work, folder_times=False)
    sitting = task(*calls.values(), call("list_directory"))
    for said, result in zip(calls, sitting.results, strict=False):
        assert result.failed, said
        assert said in result.text
    assert (sitting.status, "caf?" in sitting.texts[-1]) == (0, True)
    assert picture(work, folder_times=False) == before


def test_a_secret_is_masked_and_never_written_back(work, home):
    text = f'TOKEN = "{TOKEN}"\nDEBUG = 1\n'
    (work / "conf.txt").write_text(text)
    read, whole, edit, _, shown = task(
        call("read_file", path="conf.txt"),
        call("write_file", path="conf.txt", content='TOKEN = "__MASKED__"\n'),
        run("echo __MASKED__ > conf.txt"),
        call("edit_file", path="conf.txt", old="DEBUG = 1", new="DEBUG = 0"),
        run("cat conf.txt"),
    ).results
    assert read.text == 'TOKEN = "__MASKED__"\nDEBUG = 1'
    assert (whole.failed, edit.failed, TOKEN in shown.text) == (True, True, False)
    assert (work / "conf.txt").read_text() == text.replace("= 1", "= 0")
    assert not any(TOKEN in path.read_text() for path in home.glob("ai-cli/sessions/**/*") if path.is_file())


@pytest.mark.parametrize(
    "code",
    [
        "token = next(tokens)",
        "self.token = tokens[position]",
        "def log_in(password: str, api_key: Optional[str] = None):",
        "connect(password=password, token=self.access_token)",
        "token = previous_token",
        'secret_key = os.environ["KEY"]',
        "sort_key = lambda item: item.name",
    ],
)
def test_source_code_is_not_taken_for_a_secret(code):
    assert mask_file(code, "a.py") == code


@pytest.mark.parametrize(
    "text",
    ['password = "{}"', "DB_PASSWORD={}", "postgres://me:{}@db/x", '"api_key": "{}",'],
)
@pytest.mark.parametrize("secret", ["correcthorse", "s3cr3t-Value9"])
def test_a_secret_in_source_code_is_masked(text, secret):
    assert mask_file(text.format(secret), "a.py") == text.format("__MASKED__")


def test_a_password_of_letters_is_masked_but_a_name_in_source_code_is_not(work):
    files = {
        "compose.yml": "image: postgres\nPOSTGRES_PASSWORD: {}\nenv:\n  - API_TOKEN={}\npassword: {}",
        "app.ini": "password = {}\nask_password = true",
        "app.py": 'TOKEN = "{}"\nconnect(password=password, token=other_token)',
    }
    for name, text in files.items():
        (work / name).write_text(
            text.format("postgres" if "yml" in name else "horsey", "horseradish", "horse")
        )
    *read, found, hint, shown = task(
        *(call("read_file", path=name) for name in files),
        call("search_files", pattern="horse"),
        call("edit_file", path="app.ini", old="x", new="y"),
        run("cat compose.yml app.ini"),
    ).texts
    assert read == [text.replace("{}", "__MASKED__") for text in files.values()]
    assert all("__MASKED__" in text and "horse" not in text for text in (found, hint, shown))


def test_a_secret_that_the_model_writes_is_used_and_not_saved(work, home):
    content = f"password: correcthorse\n{TOKEN}\n"
    writing = call("write_file", path="a.yml", content=content) | {"text": f"I use {TOKEN}."}
    task(writing, call("run_python", path="gone.py", args=["--password", "correcthorse"])).enter("/compact")
    saved = "".join(path.read_text() for path in home.glob("ai-cli/sessions/**/*") if path.is_file())
    assert (work / "a.yml").read_text() == content
    assert ("a.yml" in saved, "correcthorse" in saved, TOKEN in saved) == (True, False, False)


@pytest.mark.parametrize("command", ["cat .env", "base64 < .env"])
def test_a_command_that_reads_a_secret_is_never_run_unasked(work, command):
    (work / ".env").write_text("A=planted")
    assert "not run: it reads .env" in task(run(command)).texts[0]


def test_the_middle_of_a_private_key_is_masked_too(work):
    (work / "k.txt").write_text(
        "-----BEGIN PRIVATE KEY-----\nAAAA+1\nBBBB+2\n-----END PRIVATE KEY-----\nend\n"
    )
    texts = task(call("read_file", path="k.txt", start_line=3), call("search_files", pattern="BBB|end")).texts
    assert texts[0].startswith("__MASKED__\n-----END")
    assert texts[1] == "k.txt:5: end"


def test_ruffs_findings_follow_an_edit_and_it_fixes_nothing(work, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    if not shutil.which("ruff"):
        pytest.skip("ruff is not installed")
    (work / "ruff.toml").write_text("fix = true\nlint.select = ['F']")
    text = result_of(call("write_file", path="a.py", content="import os\nprint(x)\n")).text
    assert ("F401" in text, "F821" in text) == (True, True)
    assert ((work / "a.py").read_text(), sorted(os.listdir())) == (
        "import os\nprint(x)\n",
        ["a.py", "ruff.toml"],
    )


def test_a_python_files_arguments_stay_text(work):
    (work / "-my file.py").write_text("import sys; print(sys.argv[1:])")
    arguments = ["$(touch x)", "a b", "'", 3]
    text = result_of(call("run_python", path="-my file.py", args=arguments)).text
    assert text == f"{[*map(str, arguments)]}\n[exit status 0]"


def test_a_command_has_no_input_no_pager_and_no_terminal(work, monkeypatch):
    monkeypatch.setenv("GIT_PAGER", "sleep 600")
    shell("git init -q; git -c user.name=t -c user.email=t@example.invalid commit -qm first --allow-empty")
    log, read, terminal = task(run("git -p log"), run("read -r line"), run("true < /dev/tty")).results
    assert ("first" in log.text, read.text, terminal.failed) == (True, "[exit status 1]", True)


def test_long_output_is_bounded_and_the_rest_can_be_fetched(capsys):
    sitting = task(run("seq 1 1000000; printf 'caf\\351'"), call("read_output", number=1, start_line=5000))
    cut, fetched = sitting.texts
    assert len(cut) < 16000
    assert cut.startswith("1\n2\n")
    assert cut.endswith("1000000\ncaf\ufffd\n[exit status 0]")
    assert ("read_output number=1" in cut, fetched.startswith("5000\n5001\n")) == (True, True)
    assert "of output were not kept" in sitting.agent.transcript.output(1)[1]


def test_a_helper_has_fewer_tools_and_only_its_answer_comes_back(work):
    make_calculator(work)
    sitting = task(
        call("explore", question="where is add?"),
        *(call("write_file", path="x", content=""), run("touch y"), call("explore", question="?")),
        *(call("search_files", pattern="def add"), "In calc.py."),
        call("verify", claim="the tests pass"),
        *(call("edit_file", path="calc.py", old="-", new="+"), run(f"{PYTHON} -m unittest"), "FAIL: 0 != 8"),
    )
    assert sitting.texts == ["In calc.py.", "FAIL: 0 != 8"]
    outputs = [sitting.agent.transcript.output(number)[1] for number in range(1, 9)]
    assert sum("there is no tool" in text for text in outputs) == 4
    assert "AssertionError: 0 != 8" in outputs[6]
    assert sorted(os.listdir()) == ["calc.py", "test_calc.py"]


def test_a_helper_is_bounded():
    sitting = task(call("explore", question="?"), *[call("list_directory")] * 15)
    assert (sitting.status, "limit of 15 steps" in sitting.texts[0]) == (0, True)


def test_the_nearest_note_of_a_name_wins(work, home):
    for folder, names in (
        (home / "ai-cli/agent/notes", ("git", "style")),
        (work / ".ai-cli/notes", ("style",)),
    ):
        folder.mkdir(parents=True)
        for name in names:
            (folder / f"{name}.md").write_text(folder.parent.name)
    reads = (call("read_note", name=name) for name in ("debugging", "git", "style"))
    built_in, users, projects = task(*reads, approves=None, replies=["y"]).texts
    assert (built_in.startswith("# Finding"), users, projects) == (True, "agent", ".ai-cli")


def test_memory_is_kept_in_the_project_and_undone_with_the_task(work):
    facts = (
        call("remember", fact="tests:\nmake check"),
        call("remember", fact="b", replaces="tests: make check"),
    )
    sitting = Sitting(facts[0], "Done.", facts[1], "Done.", approves=None, replies=["y"])
    sitting.enter("/init", "/mode auto", "/agent one", "/agent two")
    assert (work / ".ai-cli/memory.md").read_text().endswith("-->\n- b\n")
    sitting.enter("undo 1")
    assert (work / ".ai-cli/memory.md").read_text().endswith("-->\n- tests: make check\n")


def test_the_memory_of_all_projects_is_asked_about(home):
    sitting = Sitting(call("remember", fact="tabs"), "Done.", approves=None, replies=["y"])
    sitting.enter("/mode auto", "/agent go")
    assert (len(sitting.user.questions), (home / "ai-cli/agent/memory.md").read_text()) == (1, "- tabs\n")
