"""Really runs commands on scratch files, and compares what changed with what was foreseen."""

import os
import random
import shutil
import stat
import subprocess
import sys
import tarfile
import time
import zipfile

import pytest

from ai_cli.core.paths import is_within
from ai_cli.core.records import Act, Place
from ai_cli.run.preview import predict
from ai_cli.safety.effects import analyse

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the commands use GNU's flags")

DAY = 86400
FILES = {  # each with its size and age
    "a.txt": (10, 0.5 * DAY),
    "b.txt": (1024, 1.5 * DAY),
    "my notes.txt": (1025, 7.5 * DAY),
    ".hidden.txt": (3, 8.5 * DAY),
    "x.pyc": (0, 90),
    "d/a.txt": (5, 150),
    "d/old.log": (2000, 30 * DAY),
    "d/sub/y.pyc": (7, 3 * DAY),
    os.fsdecode(b"d/caf\xe9.log"): (4, 9 * DAY),
}

EXACT = r"""
echo hi > new; echo more >> a.txt
ls 2> err > /dev/null; : > b.txt
{ echo a; echo b; } >| out; echo c &>> all
rm *.txt
rm -r d
rm -f none x.pyc -- a.txt
rm d/*.log {a,b}.txt
rm link dlink
rm -r d; echo x > d
rm d; rm -d empty
rmdir empty d
mkdir -p p/q/r && rmdir -p p/q/r
mkdir -p p/q d/sub/z; mkdir no/such
touch f{1..3} g{08..10} {x,y{1,2}}.c a.txt
touch ~/at-home "$HOME/too" ${UNSET:-fallback}
n='two words'; touch $n "$n.md"
f=d/a.txt; cp $f "${f##*/}.${f%%/*}" && touch "${f/a/b}" "${f//[a-d]/_}" "${n:=q}" "$n$n"
list=(*.txt); rm "${list[@]}"
IFS=,; v=p,q; touch $v
cd d && rm a.txt
cd none && rm a.txt
cd none; rm a.txt
cd none || exit; rm a.txt
(cd d; rm a.txt); rm b.txt
cd d | cat; rm a.txt
cd dlink/sub && cd .. && rm a.txt
pushd d; touch p; popd; touch q
mkdir w && cd w; touch inside
echo through > link
echo made > dangling
sed -i s/x/y/ link
sed -i.bak s/x/y/ *.txt
sed -n 'w copy' a.txt
sort -o sorted a.txt; uniq a.txt once
echo x | tee one two | tee -a a.txt
truncate -s 1 b.txt
chmod 600 link d/*.log
chmod -R o-r d
cp d/a.txt .
cp a.txt b.txt d
cp a.txt link
cp -n a.txt b.txt
cp -r d e
cp -r d empty; cp -r d/. empty
cp -a dlink other; touch other/through
cp --parents d/sub/y.pyc empty
cp -t empty *.txt
mv a.txt box; mv b.txt box
mkdir box && mv a.txt box && mv b.txt box/
mv d e; rm e/a.txt
mv d empty
mv -T d empty
mv -n a.txt b.txt
mv a.txt t; mv b.txt a.txt; mv t b.txt
mv a.txt t; mv t a.txt
mv a.txt dlink
ln -s d new; rm new/a.txt
ln -sf a.txt link; ln -sfn empty dlink
ln -s a.txt empty
gzip a.txt; bzip2 -k b.txt
gzip a.txt && gunzip a.txt.gz && rm a.txt
tar czf out.tgz d
tar xf pack.tar
tar -x -f pack.tar -C empty --strip-components=1
unzip -o pack.zip -d fresh
find . -type f -name '*.pyc' -delete
find . -name '*.txt' -exec mv -n -t empty {} +
find . -name '*.txt' -exec sh -c 'mv -n -- "$1" "${1%.txt}.bak"' _ {} \;
find d -name '*.log' -execdir cp {} {}.old \;
find . -type f -mtime +7 -delete
find . -type f -mtime 1 -delete
find . -type f -mtime -1 -delete
find . -type f -mmin 2 -delete
find . -type f -mmin +2 -mmin -4 -delete
find . -type f -size 1k -delete
find . -type f -size -1k -delete
find . -type f -size +1024c -delete
find . -empty -delete
find d/sub -delete
find . -mindepth 2 -maxdepth 2 ! -type d -delete
find . -path ./d -prune -o -name '*.txt' -exec rm {} +
find . \( -iname '*.LOG' -o -name '[ab].*' \) -not -path './d/a*' -delete
find . ! -name '*.log' -regex '.*\.\(txt\|pyc\)' -delete
find . -type f -newer b.txt -perm -u+w -delete
find . -xtype l -delete
find . -name sub -exec rm -rf {} +
find . -name '*.txt' -print0 | xargs -0 rm
find . -name '*.txt' | xargs rm
find . -name '*.pyc' | xargs -I% mv % %.old
find . -name '*.txt' | while IFS= read -r f; do mv "$f" "$f.old"; done
rm $(find . -name '*.pyc')
for f in *.txt; do mv -n -- "$f" "${f%.txt}.bak"; done
for f in *; do [ -d "$f" ] || continue; touch "$f/seen"; done
for i in $(seq 3); do mkdir -p "n/$i"; done
for f in d/*.log; do cp "$f" "$(basename "$f" .log).txt"; done
if [ -f a.txt ]; then rm a.txt; else rm b.txt; fi
keep() { cp "$1" "$1.orig"; }; keep a.txt; keep b.txt
eval 'rm a.txt'; bash -c 'cd d; rm "$0"' a.txt
shopt -s dotglob; rm *.txt
shopt -s globstar; rm **/*.pyc
set -f; touch *.txt
env -C d rm a.txt
echo x > new/; mkdir -p new/z
tar xf pack.tar -C new; cp -r dlink/ new
mv dlink b.txt dlink/
false && rm a.txt; true || rm b.txt; touch ran
""".strip().splitlines()

# Here the course can't be told, but all that may change still can.
COVERED = r"""
grep -q x a.txt && cd d; rm a.txt
grep -q nothing a.txt && cd d; rm a.txt
find . -name '*.txt' -exec grep -q x {} \; -delete
find . -name '*.pyc' | sort | head -1 | xargs rm
cp -u a.txt b.txt
find d -type f ! -regex '.*log' -delete
case $(cat a.txt) in x*) rm a.txt;; *) rm b.txt;; esac
while read -r line; do echo "$line" >> log; done < a.txt
tar xf pack.tar top/one
""".strip().splitlines()


def build(folder):
    for name, (size, age) in FILES.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(("x" * size)[:-1] + "\n" * bool(size))
        os.utime(path, (time.time() - age,) * 2)
    (folder / "empty").mkdir()
    for name, target in (("link", "d/old.log"), ("dlink", "d"), ("dangling", "nowhere")):
        (folder / name).symlink_to(target)
    with tarfile.open(folder / "pack.tar", "w") as archive:
        for name in ("top/one", "top/deep/two", "d/a.txt"):
            archive.add(folder / "b.txt", name)
    with zipfile.ZipFile(folder / "pack.zip", "w") as archive:
        archive.writestr("top/one", "text")


def snapshot(*roots):
    state = {}
    for root in roots:
        for folder, folders, files in os.walk(root):
            for path in (os.path.join(folder, name) for name in folders + files):
                status = os.lstat(path)
                details = (
                    ()
                    if stat.S_ISDIR(status.st_mode)
                    else (status.st_ino, status.st_mtime_ns, status.st_size)
                )
                state[path] = (status.st_mode, *details)
    return state


def run(command, work, home):
    """What was foreseen, what was predicted, and the paths that really changed."""
    place = Place(str(work), dict(os.environ))
    effects = analyse(command, place)
    predicted = {change.path: change.kind for change in predict(effects).changes}
    before = snapshot(work, home)
    subprocess.run(
        ["bash", "-c", command], cwd=work, stdin=subprocess.DEVNULL, capture_output=True, timeout=20
    )
    after = snapshot(work, home)
    changed = {
        path: "created" if path not in before else "modified" if path in after else "deleted"
        for path in before.keys() | after.keys()
        if before.get(path) != after.get(path)
    }
    return effects, predicted, changed


def uncovered(effects, changed):
    def covers(target, path):
        if target.act is Act.CREATE and changed[path] != "created":
            return False
        return target.path == path or (target.tree and is_within(path, target.path))

    return [path for path in changed if not any(covers(target, path) for target in effects.targets)]


@pytest.mark.parametrize("command", EXACT)
def test_the_prediction_is_what_happens(command, work, home):
    if missing := [name for name in ("unzip", "bzip2") if name in command and not shutil.which(name)]:
        pytest.skip(f"{missing[0]} is not installed")
    build(work)
    effects, predicted, changed = run(command, work, home)
    assert effects.unforeseen == ()
    assert uncovered(effects, changed) == []
    leaves = {
        path: kind for path, kind in changed.items() if not any(p.startswith(path + "/") for p in changed)
    }
    if command == "rm -r d; echo x > d":
        leaves[str(work / "d")] = "created"
    assert predicted == leaves


@pytest.mark.parametrize("command", COVERED)
def test_an_uncertain_course_is_covered(command, work, home):
    build(work)
    effects, _, changed = run(command, work, home)
    assert changed
    assert effects.unforeseen == ()
    assert uncovered(effects, changed) == []


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "rm $(cat list)",
        "cd $(cat list); touch x",
        "grep -q x a.txt && rm link; echo x > link",
        "(set -e; grep -q x a.txt; rm a.txt); gzip *",
        "ln a.txt twin; echo x > twin",
        "echo a.txt b.txt | { head -c 2; xargs rm; }",
        "find -L . -name '*.log' -delete",
        "sh -c 'touch {a,b}'",
        "touch x > /dev/fd/3",
    ],
)
def test_what_cant_be_known_is_said(command, work, place):
    build(work)
    assert analyse(command, place).unforeseen


def test_a_walk_that_is_cut_short_is_said(work, place):
    build(work)
    assert analyse("find . -name '*.pyc' -delete", place, walk_limit=3).unforeseen
    assert analyse("rm *.txt", place, walk_limit=3).unforeseen


def test_a_search_that_matches_nothing_today_is_no_reader(place):
    effects = analyse("find . -name '*.pyc' -delete", place)
    assert (effects.changes_files, effects.unforeseen, predict(effects).changes) == (True, (), ())


def random_script(chance):
    """No path in it is absolute or holds `..`, so it stays in the scratch folder."""
    names = ["a.txt", "b.txt", "d", "d/", "d/a.txt", "d/sub", "empty", "link", "dlink", "dlink/", "dangling"]
    names += ["new", "new/", "new/a.txt", "*.txt", "d/*", "empty/d", "dlink/sub", "d/."]
    forms = [
        "rm @",
        "rm -rf @",
        "rmdir @",
        "mkdir @",
        "mkdir -p @/z",
        "touch @",
        "mv @ @",
        "mv @ @ @",
        "mv -n @ @",
    ]
    forms += [
        "mv -T @ @",
        "cp @ @",
        "cp -r @ @",
        "cp -a @ @",
        "cp -rT @ @",
        "ln -s @ @",
        "ln -sfn @ @",
        "ln @ @",
    ]
    forms += [
        "echo x > @",
        "echo x >> @",
        "sed -i s/x/y/ @",
        "chmod g+w @",
        "chmod -R g+w @",
        "gzip @",
        "cd @",
    ]
    forms += ["grep -qs y @", "[ -d @ ]", "[ -e @ ]", "find @ -type f -delete", "find @ -empty -delete"]
    forms += [
        "tar xf pack.tar -C @",
        'for f in @ @; do mv "$f" @; done',
        "find @ -name '*.txt' -exec cp {} @ \\;",
    ]
    steps = [
        chance.choice(forms) + chance.choice([";", ";", " &&", " ||"]) for _ in range(chance.randint(1, 5))
    ]
    return "".join(chance.choice(names) if c == "@" else c for c in " ".join(steps)) + " true"


@pytest.mark.parametrize("seed", range(int(os.environ.get("FORESIGHT_SCRIPTS", "150"))))
def test_random_scripts_stay_within_their_targets(seed, work, home):
    build(work)
    command = random_script(random.Random(seed))
    effects, _, changed = run(command, work, home)
    assert effects.unforeseen or uncovered(effects, changed) == [], command
