"""The static check of subcommands, flags and values. Most programs and manuals here are made for the test."""

import gzip
import os
import subprocess
from contextlib import suppress

import pytest

from ai_cli.core import catalog
from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Place
from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import describe
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import ParseError
from ai_cli.shell.tools import tools
from ai_cli.translation.generator.calls import calls_in
from ai_cli.translation.generator.flags import misfits_in
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.usage import entries, manuals
from ai_cli.translation.generator.validation import Severity, problems
from ai_cli.translation.mapper import loading

on_gnu = pytest.mark.skipif(tools(os.environ) != "GNU", reason="needs GNU's tools")


def man(*headings):
    paragraphs = (".TP\n\\fB" + heading.replace("-", "\\-") + "\\fR\nText.\n" for heading in headings)
    return ".TH X 1\n" + "".join(paragraphs)


def docbook(*headings):
    return ".TH X 1\n" + "".join(f".PP\n{heading}\n.RS 4\nText.\n.RE\n" for heading in headings)


def mdoc(*headings):
    return ".Dd May 1\n.Sh NAME\n" + "".join(f".It Fl {heading}\nText.\n" for heading in headings)


PAGES = {
    "git": docbook("-C <path>", "--no-pager", "--exec-path[=<path>]"),
    "git-log": docbook("--follow", "--oneline", "--author=<pattern>", "-n <number>", "--[no-]mailmap"),
    "git-rev-list": docbook("--count"),
    "git-diff": docbook("--stat[=<width>]"),
    "git-backfill": docbook("--sparse"),
    "git-status": ".so man1/git-diff.1\n",
    "git-add": ".so man1/lost.1\n",
    "tar": man("-c", "-x", "-z", "-f, --file=ARCHIVE", "--compress", "--exclude=PATTERN"),
    "curl": man("-s, --silent", "-o, --output <file>"),
    "ssh": mdoc("p Ar port", "v"),
    "systemctl": docbook("--user", "-t, --type=", "list-things [PATTERN...]"),
    "frob": man("--one", "--two", "--three"),
    "launcher": man("--one", "--two", "--three"),
    "awk": man("-F value"),
    "jq": man("--arg name value"),
    "echo": man("-n"),
    "du": mdoc("d Ar depth", "h", "-si"),
    "sed": mdoc("i Ar extension", "e Ar command"),
    "stat": mdoc("f Ar format"),
    "find": mdoc("E")
    + ".It Ic -name Ar pattern\n.It Ic -mtime Ar n\n.It Ic -depth Ar n\n.It Ic -flags Ar f\n",
}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """Each program leaves a mark if it is run, and its file spells a few flags."""
    top = tmp_path_factory.mktemp("machine")
    for folder in ("bin", "share/man/man1", "home/.docker/cli-plugins", "work/.cargo"):
        (top / folder).mkdir(parents=True)
    for name, text in PAGES.items():
        (top / f"share/man/man1/{name}.1.gz").write_bytes(gzip.compress(text.encode()))
    (top / "share/man/man1/wget.1.gz").write_bytes(gzip.compress(man("-q").encode())[:-9])
    names = [name for name in PAGES if not name.startswith("git-")]
    for name in [*names, "ls", "wget", "git-mine", "kubectl-view_secret"]:
        spelt = "" if name == "launcher" else "one two three hidden"
        (top / "bin" / name).write_text(f"#!/bin/sh\n# {spelt}\n[ {name} = git ] || : > {top}/ran\n")
        (top / "bin" / name).chmod(0o755)
    (top / "home/.docker/cli-plugins/docker-scout").touch()
    (top / "work/.cargo/config.toml").write_text('[alias]\nxtask = "run -p xtask"\n')
    yield Place(str(top / "work"), {"PATH": str(top / "bin"), "HOME": str(top / "home")})
    assert not (top / "ran").exists()


@pytest.fixture
def no_manuals(monkeypatch):
    monkeypatch.setattr(manuals, "page", lambda *_: None)
    return Place("/", {"PATH": "/usr/bin:/bin"})


def found(command, place):
    misfits = misfits_in(calls_in(parse(command)), place)
    return "; ".join(("" if each.is_sure else "perhaps ") + each.fault for each in misfits)


def cases(text):
    rows = [[part.strip() for part in line.partition("=>")[::2]] for line in text.strip().splitlines()]
    return pytest.mark.parametrize(("command", "fault"), rows)


def check(command, fault, place):
    said = found(command, place)
    assert (fault in said) if fault else not said, said
    assert said.startswith("perhaps") == fault.startswith("perhaps")


@cases("""
    git log --online => --online, which it does not have (the nearest is --oneline)
    git -C src --no-pager log --last 3 => gives git log the flag --last
    git log --author => --author with no value
    git log --follow => no path
    git status --short => the flag --short
    sudo tar --compress-all -cf a.tar src => (the nearest is --compress)
    tar czqf a.tar src => the flag -q (in czqf)
    tar -zf a.tar => does not tell tar what to do
    tar -c --hidden src => perhaps gives tar the flag --hidden
    ssh -vZ host => the flag -Z (in -vZ)
    systemctl status web --lines-only => gives systemctl the flag --lines-only
    frob --four => perhaps gives frob the flag --four
    git log -20 --one --no-mailmap --mailmap --no-follow --count --stat=80 -n5 --author --odd -- --odd
    git log --follow a.txt; git log --follow $file
    git add --anything
    tar xzf a.tar --exclude -q; tar --version
    curl -so- --no-silent -oQ.txt host
    ssh -p22 host ls --all; jq --arg name -x .
    frob --hidden -q; frob script --its-own; launcher --four; awk -F , 1
    echo --frob; ls --frob; wget --frob; ./tar --frob
    export PATH=/opt/bin; tar --frob
""")
def test_flags_by_the_manual_beside_the_program(command, fault, machine):
    check(command, fault, machine)


@cases("""
    git undo => the subcommand undo, which it does not have (use reset, revert or restore)
    git -C src comit => (the nearest is commit)
    git stash remove => gives git stash the subcommand remove
    git lfs pull => perhaps uses git lfs, which does not seem to be installed
    systemctl --user list-running => the subcommand list-running
    docker compose -f a.yml launch => gives docker compose the subcommand launch
    kubectl -n prod list pods => (use get)
    npm build => npm run
    cd ../home && cargo xtask => gives cargo the subcommand xtask
    git mine; git backfill; git $verb; git stash -u notes
    git config alias.lg log && git lg
    systemctl list-things; systemctl -t service status
    docker scout cves; kubectl view-secret db; cargo xtask
    npm inst; npm installTest; npm --cache folder ci
""")
def test_subcommands(command, fault, machine):
    check(command, fault, machine)


@cases("""
    docker ps -m 500M => gives docker ps the flag -m, which it does not have
    docker container ls --al => (the nearest is --all)
    docker logs web --tail => --tail with no value
    docker exec -it web => both a container and a command
    docker run --new-flag alpine => perhaps gives docker run the flag --new-flag
    kubectl get pods -o table => the value 'table'
    docker ps -aq -f status=exited -n5 -s=false
    docker run -it --rm -p80:80 --cpus 2 alpine ls --color; docker exec web ps -ef
    docker ps -q | xargs docker stop; docker stop $(docker ps -q)
    kubectl -A get pods -n prod -ojsonpath={.items}; docker build --anything .
    kubectl get pods -o=wide; pip list --outd
""")
def test_flags_by_our_lists(command, fault, machine):
    check(command, fault, machine)


@cases(r"""
    sed -i s/cat/dog/ n => needs -i ''
    ls | xargs sed -i -e "s/$a/b/" => needs -i ''
    du --max-depth=1 => the flag --max-depth
    find -name a => no folder
    find . -printf %s => the flag -printf
    sed -i '' s/cat/dog/ n; sed -i .bak 1d n; stat -f %z n; du -hd1 --si
    find -E . -mtime -1h -depth 1; find . -flags uchg
""")
def test_bsds_tools_are_known_by_their_manuals(command, fault, machine):
    check(command, fault, machine)


@on_gnu
@cases(r"""
    sed -i '' s/a/b/ f => separate suffix
    stat -f %z f => needs -c
    date -v-1d => the flag -v
    ls --sort-by-size => (the nearest is --sort)
    wc -lz f => the flag -z
    tail -n log.txt => takes a number
    cut -d, f => no list
    cp -r src => both a source and a destination
    chmod rwx f => no mode
    tr a b f => a third operand
    find . -type f -bigger 3 => the flag -bigger
    find . -exec du --summary {} + => the flag --summary
    find . -exec rm {} ; => does not end find's -exec
    find . -exec mv {} dir + => does not end find's -exec
    find . -size 10MB => such as +10M
    find . -type file => f for a file
    find -name a src => the stray word 'src'
    find . -name => no value
    find . \( -name a -o -name b => unmatched parenthesis
    sed -i.bak -e s/a/b/ f; head -5 f | tail -n -2 | od -tx1 -An; date -d -1day -Iseconds
    find . -name -odd -newermt today -mtime -3 -perm -u+x -\! -empty -exec ls -lh {} +
    find . $tests a; find . -size +${n}M -context x; find . -exec rm {} $end
    grep -e -x -- -y f; ls --human -1 --color=auto; sort -k2,2nr -t, f; chmod -x f; chmod $mode f
    sed s/a/b/ -i .bashrc; sed -e 1d -i .bashrc
    cp a{,.bak}; cp $files; cp -t dir a; ls | xargs cp a; cut $flags f; cp --help
""")
def test_gnus_tools_on_a_machine_with_no_manuals(command, fault, no_manuals):
    check(command, fault, no_manuals)


def test_bsds_tools_with_no_manuals_get_warnings(no_manuals, monkeypatch):
    monkeypatch.setattr("ai_cli.translation.generator.usage.program.tools", lambda env: "BSD")
    check("date -d yesterday", "perhaps gives date the flag -d", no_manuals)
    check("date -v-1d", "", no_manuals)


def test_a_program_that_imitates_another_gets_no_sure_fault(work):
    (work / "bin").mkdir()
    (work / "share/man/man1").mkdir(parents=True)
    (work / "share/man/man1/ls.1").write_text(man("-l"))
    for name, link in (("podman", "docker"), ("busybox", "ls")):
        (work / name).touch(0o755)
        (work / "bin" / link).symlink_to(work / name)
    place = Place(str(work), {"PATH": str(work / "bin")})
    check("docker ps --pod", "perhaps gives docker ps the flag --pod", place)
    check("ls -e", "", place)


def test_an_alias_of_gits_is_a_subcommand(work):
    (work / "settings").write_text("[include]\npath = more\n")
    (work / "more").write_text("[alias]\nlg = log\n")
    place = Place(str(work), {**os.environ, "GIT_CONFIG_GLOBAL": str(work / "settings")})
    check("git lg --graph", "", place)
    check("git lgg", "the subcommand lgg", place)
    subprocess.run("git init -q inner && git -C inner config alias.st status", shell=True, check=True)
    check("git -C inner st; cd inner && git st", "", place)


def test_each_entry_can_be_reached_and_its_rules_name_described_flags():
    for title in catalog.load("usage", entries._compile):
        program, *subcommands = title.split()
        if subcommands:
            assert subcommands[-1] in entries.entry_for(title.rpartition(" ")[0])["subcommands"], title
        for rule in entries.entry_for(title).get("faults", ()):
            named = {*rule.get("with", ()), *rule.get("without", ())}
            assert named <= Arguments(describe(program), subcommands).command["flags"].keys(), title


@pytest.mark.parametrize(
    ("command", "severity"), [("git undo", Severity.BROKEN), ("frob --four", Severity.WARNING)]
)
def test_only_a_sure_fault_fails_the_check(command, severity, machine):
    assert [problem.severity for problem in problems(command, Question("do it"), machine)] == [severity]


@on_gnu
@pytest.mark.slow
def test_no_example_of_a_pattern_has_a_sure_fault():
    place = Place.here()
    ways = (way for pattern in loading.load().patterns() for way in pattern.ways)
    faulted = []
    for command in {command for way in ways for command in way.examples.values()}:
        with suppress(ParseError, AiCliError):
            faulted += [
                (command, each) for each in misfits_in(calls_in(parse(command)), place) if each.is_sure
            ]
    assert faulted == []
