"""Commands of several steps that lose files together, and their harmless neighbours."""

import os
import shutil
import tarfile

import pytest

from ai_cli.core.records import Place
from ai_cli.safety import verify
from ai_cli.safety.verify import Step, hazards

FILES = ["a.txt", "b.txt", "p/a.txt", "p/x.jpg", "p/.h", "p/s/y.jpg", "q/1.jpg", "q/2.jpg", "out/a.txt"]
FILES += ["logs/old.log", "logs/new.log", "twins/a/x.jpg", "twins/b/x.jpg", "real/r.txt", "p/Z.JPG"]
HAZARDS = {
    "skipped-then-lost": [
        "cp -n a.txt b.txt && rm a.txt",
        "cp -n ./a.txt out/ && echo done && cd p && rm ../a.txt",
        "cp -n a.txt b.txt; echo x > a.txt",
        "cp -n a.txt b.txt && sed -i s/a/b/ a.txt",
        "mv -n a.txt out/ && mv a.txt p/c.txt && rm p/c.txt",
        "cp -Rn p/. out/ && rm -r p",
        "cp -Rn p/. to-out/ && find p -type f -delete",
        "find twins -name '*.jpg' -exec mv -n -t out {} + && rm -r twins",
        "find twins -name '*.jpg' -exec cp -n {} out \\; -delete",
        'for f in *.txt; do cp -n "$f" out/ && rm "$f"; done',
        "rsync -a --ignore-existing p/ out/ && rm -r p",
        "{ test -e b.txt || mv -n a.txt b.txt; } && rm a.txt",
        "tar -xkf t.tar && rm t.tar",
    ],
    "skipped-then-used": [
        "cp -n a.txt b.txt && chmod 600 b.txt",
        "mv -n a.txt out/ && cat out/a.txt",
        "cp -n a.txt out/ && zip -r o.zip out",
    ],
    "left-behind": [
        "cp p/*.jpg out/ && rm p/Z.JPG",
        "mkdir n && mv p/* n/ && rm -r p",
        "find p -maxdepth 1 -type f -exec cp -t q {} + && find p -type f -delete",
        "find p -name '*.jpg' -exec mv -t out {} + && ls && rm -r ./p/",
        "find p -name '*.png' -exec mv -t out {} + && rm -r p",
        "cp p/*.jpg out && find p -name '*.jpg' -delete",
        "mv p/*.jpg out && find p -name '*.jpg' -delete",
        "mv p/*.jpg out && rm -r p/*",
        "find twins -maxdepth 1 -type f -exec mv -t q {} + && find twins -name '*.jpg' -delete",
        "mv p/*.jpg out && find p -mindepth 1 -maxdepth 1 ! -name .git -exec rm -r {} +",
        "find p -name '*.jpg' -print0 | tar -cf j.tar --null -T - && rm -r p",
        "tar -cf j.tar --exclude=s p && rm -r p",
        "zip -r j.zip p -x '*.txt' '*.jpg' && rm -r p",
        "zip j.zip p && rm -r p",
        "rsync -a --exclude='*.jpg' p/ n/ && rm -r p",
    ],
    "result-deleted": [
        "zip -r d.zip p && rm d.zip",
        "tar -czf p/all.tgz p && rm -r p",
        "cp -p p/a.txt p/a.bak && rm -r p",
        "mv b.txt p/s/ && ls p/s && cat p/s/b.txt && find p -name '*.txt' -delete",
        "cp a.txt q/a.$(date +%Y%m%d-%H%M%S).bak && rm -r q",
        "cat a.txt >> b.txt && rm b.txt",
        "cp *.txt q && find . -name '*.txt' -delete",
        "cp q/*.jpg out && rm out/*.jpg",
        "cp -R logs copy && find . -name '*.log' -delete",
        "mv q n && rm n/*",
        "mkdir w && mv a.txt w && ls w && rm -r w",
        "mkdir w && cp a.txt w && rm a.txt && ls w && rm -r w",
        "mkdir w && tar -cf w/q.tar q && rm -r q && ls w && rm -r w",
        "cp -p logs/old.log out && find out -mtime +30 -delete",
        "mv a.txt to-out/c.txt && rm -r out",
    ],
    "result-overwritten": ["uptime > s.txt && date > ./s.txt", "mv a.txt c && echo && mv b.txt c"],
    "link-only": [
        "cp -P link q/ && rm -r real",
        "mv link q/ && rm real/r.txt",
        "tar -cf l.tar link && rm -r real",
        "ln -s a.txt l && mv a.txt c.txt",
    ],
    "used-after-removal": [
        "rm a.txt && cp a.txt q",
        "rm -r q && echo && mv a.txt q/",
        "rm -r q && mv a.txt q",
        "rm -r p && cd p/s",
        "rm -r real && cat link",
    ],
    "used-after-move": ["mv a.txt q && chmod +x a.txt", "mv p n && wc -l p/a.txt", "mv a.txt c && rm a.txt"],
    "unverified": [
        "cp $(cat list) out && rm -r p",
        "find p -type f -exec grep -q x {} \\; -exec mv {} q \\; && rm -r p",
        "find q -type f -exec grep -q x {} \\; -exec cp {} out \\; && find q -name '*.jpg' -delete",
        "cp a.txt q && find -L q -name '*.txt' -delete",
    ],
}
HARMLESS = [
    "tar -czf p-$(date +%F).tgz p && rm -r p",
    'w=$(mktemp -d) && cp -R q "$w" && tar -cf q.tar "$w" && rm -r "$w"',
    "sed -i.bak s/a/b/ a.txt && rm a.txt.bak",
    "date > x.deb && dpkg -i x.deb && rm x.deb",
    "if grep -q a a.txt; then echo y > r; else echo n > r; fi",
    "cp -n a.txt same.txt && rm a.txt",
    "cp -n a.txt b.txt && cp a.txt c.txt && rm a.txt",
    "cp --backup=numbered a.txt out && rm a.txt",
    "find twins -type f -exec mv --backup=numbered -t out {} + && rm -r twins",
    "cp p/x.jpg out && rm -r p",
    "cp -R p n && rm -r p",
    "mv q/* out && rm -r q",
    "mkdir n && find p -mindepth 1 -maxdepth 1 ! -samefile n -exec mv -n -t n {} + && rm -r p",
    "find p -name '*.jpg' -exec cp -t out {} + && find p -name '*.jpg' -delete",
    "mv p/*.jpg out && find p -name '*.txt' -delete",
    "find q -type f -print0 | tar -cf q.tar --null -T - && rm -r q",
    "find q -type f -exec zip q.zip {} + && rm -r q",
    "tar -czf p.tgz p && mv p.tgz out && rm -r p",
    "gzip a.txt && mv a.txt.gz out",
    "mkdir w && cp a.txt w && ls w && rm -r w",
    "mkdir w && mv a.txt w && tar -cf w.tar w && rm -r w",
    "mkdir w && tar -xf t.tar -C w && mv w/a.txt c.txt && rm -r w",
    "sort a.txt > a.tmp && cat a.tmp > a.txt && rm a.tmp",
    "cp a.txt c && sort c > c.tmp && mv c.tmp c",
    "cp -p a.txt a.bak && truncate -s 0 a.txt",
    ": > a.txt && date > a.txt",
    "date > s.txt && uptime >> s.txt",
    "cp -R logs copy && find copy -name 'old*' -delete",
    "cp q/* out && rm out/1*",
    "cp logs/old.log out && find out -mtime +30 -delete",
    "tar -cf logs/all.tar p && find logs -mtime +30 -delete",
    "git pull && find . -name '*.log' -delete",
    "rm a.txt && git add a.txt",
    "rm -r out && make && ls out",
    "rm -r out && mkdir out && cp a.txt out",
    "mv a.txt q && ln -s q/a.txt a.txt",
    "cp a.txt .env && npm test && rm .env",
    "find q -exec grep -q x {} \\; -exec cp {} out \\; && find q -exec grep -q x {} \\; -delete",
]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    top = tmp_path_factory.mktemp("verify").resolve()
    for name in FILES:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(name)
    (top / "same.txt").write_text("a.txt")
    (top / "link").symlink_to("real/r.txt")
    (top / "to-out").symlink_to("out")
    os.utime(top / "logs/old.log", (0, 0))
    with tarfile.open(top / "t.tar", "w") as archive:
        archive.add(top / "p/a.txt", "a.txt")
    return Place(str(top), {"PATH": os.environ["PATH"], "HOME": "/nonexistent"})


def codes(steps, place):
    return [hazard.code for hazard in hazards(steps, place)]


@pytest.mark.parametrize(("code", "command"), [(code, each) for code in HAZARDS for each in HAZARDS[code]])
def test_finds_the_hazard_in_one_command_or_in_its_steps(place, code, command):
    assert code in codes([Step(command)], place)
    if "for " not in command:
        assert code in codes([Step(each) for each in command.split(" && ")], place)


@pytest.mark.parametrize("command", HARMLESS)
def test_raises_no_false_alarm(place, command):
    assert hazards([Step(command)], place) == []
    assert hazards([Step(each) for each in command.split(" && ")], place) == []


def test_names_the_files(place):
    [hazard] = hazards([Step("mv p/* q"), Step("rm -r p")], place)
    assert hazard.paths == (f"{place.cwd}/p/.h",)
    assert "p/.h" in hazard.message


def test_a_step_changes_only_what_it_names(place):
    named = (f"{place.cwd}/p/a.txt", f"{place.cwd}/to-out", f"{place.cwd}/n/m")
    assert codes([Step("rm -r p/a.txt q", named)], place) == ["outside-named"]
    assert codes([Step("mkdir -p n/m && mv -b p/a.txt to-out/", named)], place) == []


def test_a_step_that_only_shows_changes_nothing(place):
    assert codes([Step("sort -o a.txt a.txt", only_shows=True)], place) == ["only-shows"]
    assert codes([Step("sort a.txt 2>/dev/null", only_shows=True)], place) == []


def test_the_walk_limit_is_a_hazard_only_for_a_copied_set(place, monkeypatch):
    monkeypatch.setattr(verify, "WALK_LIMIT", 2)
    assert "unverified" in codes([Step("find p -type f -exec cp -t q {} +"), Step("rm -r p")], place)
    assert codes([Step("cp -R p n"), Step("rm -r p")], place) == []
    assert codes([Step("mv b.txt p/s"), Step("find . -name '*.log' -delete")], place) == []
    assert codes([Step("mv b.txt p/s"), Step("find . -name 'b.*' -delete")], place) == ["result-deleted"]


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("Copy-Item p/*.jpg out; Remove-Item p -Recurse -Force", ["left-behind"]),
        ("gci p -Recurse -Filter *.jpg | Move-Item -Destination out; rm -r p", ["left-behind"]),
        ("Move-Item a.txt out; Remove-Item a.txt", ["skipped-then-lost"]),
        ("Move-Item b.txt q && Remove-Item q -Recurse", ["result-deleted"]),
        ("Copy-Item p n -Recurse && Remove-Item p -Recurse -Force", []),
        ("Move-Item q/* out; Remove-Item q -Recurse", []),
        ("Move-Item p/*.jpg out; Remove-Item p -Recurse", ["left-behind"]),
    ],
)
def test_powershell(place, command, expected):
    assert codes([Step(command)], place._replace(shell="pwsh")) == expected
