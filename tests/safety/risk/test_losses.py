"""Files lost by collision or emptying, and commits dropped. Only harmless steps are really run."""

import random
import subprocess

import pytest
from scratch import shell

from ai_cli.core.records import Coverage, Place, Risk
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.handlers import sed_script
from ai_cli.safety.risk import classify

FILES = """
mkdir a b same; echo x > list
for i in 1 2 3; do echo $i > r_$i.txt; echo old > a/$i; echo newer$i > b/$i; echo old > same/$i; done
"""
BRANCHES = """
git init -q -b main; git config user.name T; git config user.email t@example.com
git add .; git commit -qm 1; git branch merged; git switch -qc f; echo 2 > list; git commit -qam work
git switch -q main
"""
HIGH = r"""
fdupes -rdN .
for f in *.txt; do mv "$f" "${f%_*}.txt"; done
for f in *.txt; do mv "$f" "$(date +%F).txt"; done
for f in *.txt; do mv "$f" "$(echo $f | tr -d 0-9)"; done
for f in *.txt; do mv "$f" "$(echo $f | sed -E 's/_[0-9]+//')"; done
find . -name '*.txt' -exec mv {} missing \;
ls *.txt | xargs -I{} mv {} missing
while read f; do mv "$f" missing; done < list
rename _1 _2 r_1.txt; rename _3 _2 r_3.txt
sed -i -n 's/x/y/' *.txt
sed -ni '/absent/p' *.txt
sed -i '/absent/!d' *.txt
sed -i '1,${s/.*//}' *.txt
find . -name '*.txt' -exec sed -i d {} +
xargs sed -i d < list
perl -i -ne 's/a/b/' *.txt
perl -pi -e '$_ = ""' *.txt
ruby -ni -e 'print if /absent/' *.txt
gawk -i inplace '{ gsub(/a/, "b") }' *.txt
gawk -i inplace '/absent/' *.txt
xargs truncate -s 0 < list
while read f; do : > "$f"; done < list
for f in $(cat list); do cp /dev/null "$f"; done
python3 -c 'import glob; [open(f, "w").close() for f in glob.glob("*")]'
rsync -a a/ b/
rsync -r a/* b
install a/* b
sort r_1.txt > r_1.txt
sort < r_1.txt > r_1.txt
cat r_1.txt | sort | tee r_1.txt
grep -c x r_1.txt > r_1.txt
"""
MEDIUM = r"""
for f in *.txt; do mv "$f" "${f%.txt}.md"; done
for f in *.txt; do mv -n "$f" "$(date +%F).txt"; done
for f in *.txt; do mv "$f" "$(date +%F)_$f"; done
for f in *.txt; do mv "$f" "$(echo $f | tr a-z A-Z)"; done
for f in *.txt; do mv "$f" "$(echo $f | sed s/txt/md/)"; done
i=1; for f in *.txt; do mv "$f" "$i.md"; i=$((i + 1)); done
for f in *.txt; do d=$(date -r "$f" +%Y); mkdir -p "$d"; mv "$f" "$d"; done
mv r_1.txt t; mv r_2.txt r_1.txt; mv t r_2.txt
sed -i s/1/one/ *.txt
sed -ni '/[0-9]/p' *.txt
sed -i.bak d *.txt
sed -i d r_1.txt
perl -ni -e 'print unless /absent/' *.txt
gawk -i inplace '{ gsub(/a/, "b") } 1' *.txt
rsync -a a/ same/
rsync -a a b/
rsync -a --ignore-existing a/ b/
rsync -a --exclude '[12]' a/ b/
echo "$(cat r_1.txt)" > r_1.txt
sort r_1.txt | sponge r_1.txt
sort r_1.txt -o r_1.txt
"""


def judge(command):
    return classify(analyse(command, Place.here()), Coverage.FULL, Place.here())


def misjudged(commands, risk):
    return {each: verdict for each in commands if (verdict := judge(each)).risk is not risk}


@pytest.fixture(autouse=True)
def files():
    shell(FILES)


def test_losing_several_files_is_high():
    assert misjudged(HIGH.strip().splitlines(), Risk.HIGH) == {}


def test_the_like_commands_that_lose_at_most_one_file_are_medium():
    assert misjudged(MEDIUM.strip().splitlines(), Risk.MEDIUM) == {}


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("sort r_1.txt > r_1.txt", "r_1.txt ends up empty"),
        ("sed -i d r_1.txt", "leaves 1 file empty: r_1.txt"),
        ('for f in *.txt; do mv "$f" r.md; done', "loses r_1.txt, r_2.txt: several files are moved to r.md"),
    ],
)
def test_the_loss_is_named(command, reason):
    assert any(each.startswith(reason) for each in judge(command).reasons)


@pytest.mark.parametrize(
    "step",
    ["cp -n a/1 b/", "mv -n a/1 b/", "cp -rn a/. b", "rm -f list/", "flock a true", "truncate -cs0 none/x"],
)
def test_what_follows_a_step_that_may_succeed_counts(step):
    assert judge(f"{step} && rm r_1.txt r_2.txt").reasons[0].startswith("deletes 2 files")


def test_a_step_may_find_a_file_that_unknown_code_has_made():
    assert judge("./build && cp out x && rm r_1.txt r_2.txt").reasons[0].startswith("deletes 2 files")


def test_dropping_commits_is_high(work):
    shell(BRANCHES)
    drops = ["checkout -B f", "switch -C f", "switch --force-create=f main", "branch -M f"]
    drops += ["branch -C main f", "-C a checkout -qB f HEAD", "worktree add -B f ../w", "fetch . +main:f"]
    drops += ["rebase --onto main f f"]
    keeps = ["checkout -B new", "checkout -B merged", "checkout -B f f", "switch -C main f", "branch -M main"]
    keeps += ["branch -M f g", "-C a branch new", "-C f switch main", "rebase --onto merged main f"]
    assert misjudged([f"git {each}" for each in drops], Risk.HIGH) == {}
    assert misjudged([f"git {each}" for each in keeps], Risk.MEDIUM) == {}
    assert judge("git switch -C f").reasons[0] == "git switch drops 1 commit that only the branch f holds"
    (work / "list").write_text("changed")
    assert misjudged(["git checkout -tf main", "git checkout -t main list"], Risk.HIGH) == {}


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("git clean -f", "a/z, y"),
        ("git clean -fd", "a/z, new/, y"),
        ("git clean -f -e z", "y"),
        ("cd a && git clean -fd", "a/z"),
    ],
)
def test_git_clean_names_only_what_it_deletes(command, named):
    shell(BRANCHES + "mkdir new; touch new/x y a/z")
    assert judge(command).reasons[0] == f"git clean deletes the untracked {named}"


def test_simple_sed_scripts_give_what_sed_gives():
    chance, lines, followed = random.Random(1), ["r_12.txt", "a b+c", "", "AAb(x)", "{1}"], 0
    atoms = [*"ab_.*+?^$ (){", r"\(", r"\)", r"\+", r"\.", "[0-9]", "[^_]", "[[:upper:]]", r"\w", "{2}"]
    forms = ["s/%/X/", "s/%/<&>/g", "s/%//gI", r"s/\(%\)/\1\1/p", "/%/d", "/%/!{s/./-/;q}", "2,3s/%//"]
    while followed < 200:
        script = chance.choice(forms).replace("%", "".join(chance.choices(atoms, k=chance.randint(1, 3))))
        flag, syntax = chance.choice([("-e", "basic"), ("-Ee", "extended")])
        try:
            ours = list(sed_script.run(sed_script.parse(script), lines, syntax, quiet=False))
        except sed_script.UnclearError:
            continue
        real = subprocess.run(
            ["sed", flag, script], input="\n".join([*lines, ""]), capture_output=True, text=True
        )
        assert real.returncode or ours == real.stdout.splitlines(), (flag, script)
        followed += 1
