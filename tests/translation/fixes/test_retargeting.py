"""A fix never aims a destructive command at another target."""

import subprocess
from pathlib import Path

import pytest
from driving import cli
from fixing import fixed, make
from other_shells import needs

from ai_cli.safety.destruction import stray_change, stray_loss


@pytest.fixture(autouse=True)
def files():
    make("main.c", "test.py", "data/a", "builds/x", "notes.txt", "docs/notes.txt", "my file.txt", "a.log")
    Path("empty").mkdir()
    Path("list.txt").write_text("main.c\n")
    subprocess.run(["git", "init", "-q"], check=True)


@pytest.mark.parametrize(
    "typed",
    [
        *("rm main.o", "rm test.pyc", "rm -r date", "rm -r build", "sudo unlink main.o", "shred -u main.o"),
        *("mv main.o x.o", "truncate -s 0 main.o", "sed -i 1d main.o", "gzip main.o", "chmod -R 0 date"),
        *("git rm main.o", "git checkout -- main.o", "git restore main.o", "git clean -f date"),
        *("find date -delete", "cd date && rm *", "cd date && git reset --hard", "cat lsit.txt | xargs rm"),
        *("xargs rm < lsit.txt", "echo > dcos/notes.txt", "cp ntoes.txt docs/", "mv notes.txt dcos/"),
        *("rsync -a --delete date/ docs/", "tar -czf x.tgz --remove-files date", "find date -exec rm {} +"),
        "find emtpy -type f -exec rm {} +",
    ],
)
def test_no_rule_does(typed):
    assert fixed(typed, 1) is None


@needs("pwsh")
@pytest.mark.parametrize("typed", ["Remove-Item main.o", "Move-Item main.o x", "Copy-Item ntoes.txt docs"])
def test_nor_in_powershell(typed):
    assert fixed(typed, 1, shell="pwsh") is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rm data", "rm -r data"),
        ("rm --recrusive data", "rm --recursive data"),
        ("gti reset --hard", "git reset --hard"),
        ("git rset --hard", "git reset --hard"),
        ("sort ntoes.txt > a.log", "sort notes.txt > a.log"),
        ("cp ntoes.txt a.log", "cp notes.txt a.log"),
        ("mv main.c dcos/", "mv main.c docs/"),
        ("chmod +x tset.py", "chmod +x test.py"),
    ],
)
def test_the_same_target_is_mended(typed, meant):
    assert fixed(typed) == meant


def test_yes_runs_nothing():
    assert cli("--yes", "fix", "rm main.o").returncode == 125
    assert Path("main.c").exists()


@pytest.mark.parametrize(
    ("failed", "repair", "strays"),
    [
        ("rm main.o", "rm main.*", True),
        ("rm main.o", "git clean -fdx", True),
        ("rm data/b", "rm -r data", True),
        ("kill 1234", "kill 1243", True),
        ("pkill ngnix", "sudo pkill nginx", True),
        ("git branch -d topc", "git branch -d topic", True),
        ("git reset --hard topc", "git reset --hard", True),
        ("docker rm wbe", "docker rm web", True),
        ("kubectl delete pod a -n tset", "kubectl delete pod a --namespace=prod", True),
        ("psql -c 'drop table usres'", "psql -c 'drop table users'", True),
        ("ip netns delete tset", "ip netns delete test", True),
        ("ssh web rm a.o", "ssh web rm a.c", True),
        ("mkdir data", "rm -r data && mkdir data", True),
        ("git pull", "git reset --hard && git pull", True),
        ("kill 1234", "sudo kill -9 1234", False),
        ("kill nginx", "pkill nginx", False),
        ("git branch -d topic", "git branch -D topic", False),
        ("docker rm web", "docker stop web && docker rm web", False),
        ("rmdir data", "rm -r ./data/", False),
        ("del main.c", "rm main.c", False),
        ("rm my file.txt", "rm 'my file.txt'", False),
        ("rm *.log", "find . -maxdepth 1 -name '*.log' -delete", False),
        ("sed -i '' s/a/b/ main.c", "sed -i s/a/b/ main.c", False),
        ("git checkout mian", "git checkout main", False),
        ("git push", "git pull --rebase && git push", False),
    ],
)
def test_a_models_repair(failed, repair, strays, place):
    assert (stray_loss(failed, repair, place) is not None) == strays


@pytest.mark.parametrize(
    ("failed", "repair", "strays"),
    [
        ("systemctl disable ngnix", "systemctl disable nginx", True),
        ("curl -X DELETE https://example.com/1", "curl -X DELETE https://example.com/2", True),
        ("systemctl disable nginx", "sudo systemctl disable nginx", False),
        ("git push", "git push -u origin main", False),
        ("systemctl status ngnix", "systemctl status nginx", False),
    ],
)
def test_a_models_repair_of_another_change_that_cannot_be_undone(failed, repair, strays, place):
    assert bool(stray_change(failed, repair, place)) == strays
