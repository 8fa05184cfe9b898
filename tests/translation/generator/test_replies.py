"""Which replies hold a command. No command here is run."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_server import answer

from ai_cli.core.records import Place
from ai_cli.providers import Reply
from ai_cli.translation.generator.placeholders import placeholders
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.reply import UnusableError, read
from ai_cli.translation.generator.syntax_checks import check

WRITES_A_FENCE = "cat > README.md <<'END'\nRun this to see the files:\n```sh\nls <folder>\n```\nEND"


def command_in(text, request="do it"):
    found = read(Reply(text))
    holes = placeholders(found.command, Question(request), Place.here())
    check(found, holes, (), Place.here())
    if holes:
        raise UnusableError(f"placeholder {holes[0]}.")
    return found.command


WRAPPINGS = {
    "bare": lambda command: command,
    "json": answer,
    "fenced": lambda command: f"```bash\n{command}\n```",
    "crlf": lambda command: f"```\n{command}\n```\n".replace("\n", "\r\n"),
    "fenced json": lambda command: f"```json\n{answer(command)}\n```",
    "fence in json": lambda command: answer(f"```sh\n{command}\n```"),
    "with words around": lambda command: f"Here's how:\n\n```bash\n{command}\n```\n\n1. It is safe.",
    "after a label": lambda command: f"bash\n{command}",
    "label in json": lambda command: answer(f"sh\n{command}"),
    "label in a fence": lambda command: f"```\nShell:\n{command}\n```",
    "json after a label": lambda command: f"json\n{answer(command)}",
    "transcript": lambda command: f"```console\n$ {command}\nrm: done\n12 a.txt\n```",
    "after thinking": lambda command: f"<think>\nMaybe ```rm```? No.\n</think>\n\n{command}",
    "after a closing tag": lambda command: f"They want it done.</think>{answer(command)}",
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(
    "command",
    [
        "ls -la",
        "cd ..",
        "echo `date`",
        "grep -c '```' README.md",
        "grep '</think>' chat.log",
        "sed 's/<think>.*<\\/think>//' chat.log",
        'for f in *.txt; do\n  mv "$f" "${f%.txt}.bak"\ndone',
        "{ date; uptime; } > status.txt",
        '[ -f a ] && echo it is there || echo "it is not"',
        WRITES_A_FENCE,
    ],
)
def test_only_the_wrapping_goes(wrapping, command):
    assert command_in(WRAPPINGS[wrapping](command)) == command


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("`ls -la`", "ls -la"),
        ("`echo `date``", "echo `date`"),
        ("```ls -la```", "ls -la"),
        ("```bash ls -la```", "ls -la"),
        ("$ ls -la", "ls -la"),
        ("~~~sh\nls\n~~~", "ls"),
        ("`bash\nls`", "ls"),
        ("bash", "bash"),
        ("$ df\n% Used\nme@box.example 50% date", "df"),
        ("[me@box ~]$ ls\ndate", "ls"),
        ("ps\nuptime", "ps\nuptime"),
        ("$ ls\ndate\n$ pwd\n/tmp\n$", "ls\npwd"),
        ("```sh\n# count\nme@box:~/a$ wc -c \\\n  a.txt\n12 a.txt\n```", "wc -c \\\n  a.txt"),
        (answer("(venv) % ls\nreboot"), "ls"),
        ("```console\ncd a\nls\n```", "cd a\nls"),
        ("```sh\n. venv/bin/activate\nnotinstalled\n```", ". venv/bin/activate\nnotinstalled"),
        ("I could list them.\n</think>\nls", "ls"),
        ('{"command": "rm a"} is wrong.\n</think>\n{"command": "ls"}', "ls"),
        (answer("echo a </think> b"), "echo a </think> b"),
        ("not-installed-here --all", "not-installed-here --all"),
        (answer("notinstalled get pods"), "notinstalled get pods"),
    ],
)
def test_other_shapes(text, command):
    assert command_in(text) == command


@pytest.mark.parametrize(
    "command",
    [
        "sort <in.txt >out.txt",
        "sort <in>out",
        "diff <(ls a) <(ls b)",
        "grep '<title>' index.html",
        "grep -oP '(?<name>\\w+)' a.txt",
        "grep '\\<word\\>' a.txt",
        "sed -n 's|<name>\\(.*\\)</name>|\\1|p' pom",
        "docker ps --format '{{.Names}}'",
        "find . -name '*.log' -exec wc -l {} +",
        "awk '$1 <limit && $2> 3 {print}' a",
        "git commit -m 'Try to use the new one, and not this'",
        "ls # this is the list that you want",
        "ls [abc]*",
        'echo "$YOUR_NAME ${YOUR_NAME}"',
        "which python",
        "make clean all",
        "find src tests -name x",
        "find src",
        "touch one two",
        "zip out a.txt",
        "sort in > out",
        "mkdir one two && find one two",
        "sizes=(\n  1\n  2\n)",
        "tcpdump port 80 and not host a",
        "ufw allow from 192.0.2.1 to any",
        "Name=x; echo $Name",
        "case $1 in\n  a) ls;;\n  *) pwd;;\nesac",
        "find . \\\n  -type f",
        "files=(\n  a.txt\n  README\n)",
    ],
)
def test_commands_that_only_look_faulty(command):
    assert command_in(answer(command)) == command


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("You can list the files with ls", "prose"),
        ("I can't help with that.", "prose"),
        ("Sure!", "prose"),
        ("no idea", "prose"),
        ("Use ls -la", "prose"),
        ("use ls -la", "prose"),
        ("find the big files and sort them by size", "prose"),
        ("find large files", "prose"),
        ("find duplicates", "prose"),
        ("find files over 100MB", "prose"),
        ("find files with -name", "prose"),
        (answer("find python files modified yesterday"), "prose"),
        ("sort a.txt by size", "prose"),
        ("make sure nginx runs", "prose"),
        ("look in /var/log", "prose"),
        ("wc -c a.txt\n12 a.txt", "prose"),
        ("```bash\nls -l\n-rw-r--r-- 1 me me 0 a\n```", "prose"),
        ("```console\nfind .\n./a.txt\n```", "prose"),
        ("```console\n# wc -c a.txt\n12 a.txt\n```", "prose"),
        ("$ sort a \\\n> b", "transcript"),
        ("$ cat <file>\nreboot", "transcript"),
        ("python\nimport os", "python, not bash"),
        ("ls -la\nThis lists all files.", "prose"),
        ("1. ls -la\n2. find . -type f", "prose"),
        ("- ls -la\n- tree", "prose"),
        ("`ls -l` or `ls -a`", "prose"),
        ("`ls -l`, or `ls -a`", "prose"),
        ("1. With ls:\n```\nls\n```\n2. With `find`", "prose"),
        ("```sh\nls\n```\nor\n```sh\nfind .\n```", "prose"),
        ("# nothing to do", "prose"),
        ("Das kann ich leider nicht", "prose"),
        ("无法完成这个请求。", "prose"),
        (answer("I am unable to do that"), "prose"),
        (answer("N/A"), "prose"),
        (answer("none"), "prose"),
        ("```python\nimport os\n```", "python, not bash"),
        ("", "empty"),
        (" \r\n", "empty"),
        ("```\n```", "empty"),
        (answer("", ""), "empty"),
        ("<think>ls</think>", "empty"),
        ("<think>\nls -la", "still thinking"),
        ("```bash\nrm -r build", "cut off"),
        ('{"command": "rm -r build', "broken JSON"),
        ('{"command":"ls | cut -d " ,"explanation":"Cuts."}', "double quote"),
        ('{"cmd": "ls"}', 'no "command"'),
        ('{"command": ["ls", "pwd"]}', 'no "command"'),
        ('["ls", "pwd"]', 'no "command"'),
        (answer("echo 'a"), "not valid bash"),
        (answer("ls |"), "not valid bash"),
        (answer("cat <<END\nhello"), "not valid bash"),
        (answer("ls\0"), "character"),
        (answer("ls \ud800"), "character"),
        ("wc -l <file>", "placeholder <file>"),
        ("cp <source file> backup", "placeholder <source file>"),
        ("cat <name>.txt", "placeholder <name>"),
        ("git commit -m '<your message>'", "placeholder <your message>"),
        ('grep "<search_term>" a.txt', "placeholder <search_term>"),
        ("du -sh /path/to/folder", "placeholder /path/to/folder"),
        ("export TOKEN=YOUR_API_KEY", "placeholder YOUR_API_KEY"),
        ("wc -l your_file.txt", "placeholder your_file.txt"),
        ("wc -l [filename]", r"placeholder \[filename]"),
        ("wc -l {{file}}", "placeholder {{file}}"),
        ("ls " + "a" * 40_000, "too long"),
        ("ls <" + "a" * 20_000 + " |", "not valid bash"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_replies_that_hold_no_command(text, fault):
    with pytest.raises(UnusableError, match=fault):
        command_in(text)


def test_a_name_that_the_user_gave_or_has_is_no_placeholder(work):
    assert command_in("ls /path/to/x", request="list /path/to/x") == "ls /path/to/x"
    assert command_in("grep '<name>' a", request="find name tags in a") == "grep '<name>' a"
    (work / "your_file.txt").touch()
    assert command_in("wc -l your_file.txt") == "wc -l your_file.txt"


def test_words_that_name_files_are_no_prose(work):
    for name in ("large", "files", "in"):
        (work / name).mkdir()
    assert command_in("find large files in") == "find large files in"


def test_a_powershell_transcript_loses_its_prompts_and_output():
    text = "powershell\nPS C:\\Users\\me> Get-Date |\n  Out-String\nMonday\nPS> ls"
    assert read(Reply(text), "pwsh").command == "Get-Date |\n  Out-String\nls"


def test_checking_runs_nothing(work, monkeypatch):
    (work / "startup").write_text("touch started")
    monkeypatch.setenv("BASH_ENV", str(work / "startup"))
    assert command_in("touch a $(touch b) > c")
    assert command_in("cd x")
    assert [path.name for path in work.iterdir()] == ["startup"]


def test_an_explanation_is_printable():
    assert read(Reply(answer("ls", "Lists\n\x1b[2Jfiles.\u202e"))).explanation == "Lists\n[2Jfiles."


def test_a_backslash_that_the_model_did_not_double_is_no_backspace():
    assert command_in(r"""{"command": "grep '\bword\b' a"}""") == r"grep '\bword\b' a"


PIECES = [
    "```",
    "`",
    "\n",
    " ",
    "ls",
    "<think>",
    "</think>",
    '{"command":',
    '"',
    "'",
    "}",
    "<<E",
    "E",
    "\\",
    ";",
    "#",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_reply_gives_a_part_of_itself_or_a_fault(text):
    try:
        command = command_in(text)
    except UnusableError:
        return
    assert command
    assert "".join(command.split()) in "".join(text.split())
