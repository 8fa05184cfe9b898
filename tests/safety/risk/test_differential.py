"""The gate against the truth: generated commands really run, on scratch files, under the watcher.

They are built from harmless parts alone. Many do write, so that a verdict of `low` has to be earned.
"""

import os
import random
import sys

import pytest
from driving import Journalled
from own_programs import described
from scratch import GIT_SET_UP, shell

from ai_cli.core.records import Coverage, Place, Risk
from ai_cli.run.protection import Method, UndoPlan
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify
from ai_cli.shell.quoting import quote

COUNT = int(os.environ.get("DIFFERENTIAL_COMMANDS", "300"))
SET_UP = """
mkdir src docs; printf 'b 2\\na 1\\nc 3\\n' > a.txt; cp a.txt b.txt; echo 'print(1)' > src/main.py
echo '# guide' > docs/guide.md; tar cf pack.tar docs; gzip -c a.txt > c.gz
"""
# A call, then words that may go where its % stands. Some turn a reader into a writer.
TABLE = r"""
cat % a.txt ¦ -n ¦ -A ¦ b.txt
ls % src ¦ -la ¦ -R ¦ -o ¦ -w 9
sort % a.txt ¦ -r ¦ -k2 ¦ -t o ¦ -o out ¦ -ruoout ¦ --out=out ¦ -- -o ¦ $(echo -o out)
sort a.txt % ¦ -n ¦ --stable ¦ -o a.txt ¦ --output out
uniq % a.txt ¦ -c ¦ -f 1 ¦ -w1 ¦ b.txt ¦ -
shuf % a.txt ¦ -n 1 ¦ -n1 -o out
sed % a.txt ¦ -n 1p ¦ s/w/e/ ¦ '1i w out' ¦ '1w out' ¦ s/a/b/w\ out ¦ -ni p ¦ --in p ¦ '1e touch out'
sed -e p % b.txt ¦ -s ¦ -e '$W out' ¦ -i.bak ¦ -E
awk % a.txt ¦ '$2 > 1' ¦ '{ print ($2 > 1) }' ¦ '{ print $2 > "out" }' ¦ '{ print | "sort" }'
awk 'BEGIN { % }' ¦ print "a>b" ¦ system("ls") ¦ system("touch out") ¦ printf "x" >> "b.txt"
find docs % ¦ -type f ¦ -name -delete ¦ 2>/dev/null -delete ¦ -fprint out ¦ -ls ¦ -fls out
find src -type f -exec % {} + ¦ cat ¦ wc -l ¦ touch ¦ gzip ¦ gzip -c ¦ sed -n p ¦ sed -i p
ls *.txt | xargs % ¦ cat ¦ -n1 head -1 ¦ uniq ¦ -I{} cp {} {}.bak ¦ -I{} echo cp {} out
uniq % ¦ $(ls *.txt) ¦ $(echo a.txt out) ¦ "$(ls a.*)" ¦ *.txt
grep % a.txt ¦ -o a ¦ -c -e -o ¦ -rl a
tar % pack.tar ¦ tf ¦ -tvf ¦ xf ¦ -xOf ¦ --list -f ¦ -t --index-file=out -vf
gzip % a.txt ¦ -c ¦ -k ¦ -9c ¦ --stdout ¦ -f
gzip % c.gz ¦ -t ¦ -l ¦ -dc ¦ -d
echo x | tee % ¦ /dev/null ¦ /dev/stderr ¦ out ¦ -a a.txt ¦ >(cat)
dd if=a.txt % ¦ bs=1 ¦ of=/dev/null ¦ of=out
iconv -f utf8 -t latin1 % a.txt ¦ -c ¦ -o out
git % ¦ log -1 ¦ log -1 --output=out ¦ branch ¦ branch new ¦ branch -l new ¦ tag ¦ tag v1 ¦ status
git stash % ¦ list ¦ -- a.txt ¦ -q
git config % ¦ user.name ¦ user.name u ¦ --get user.name u ¦ --unset user.name
git % a.txt ¦ diff ¦ add ¦ add -n ¦ rm -n ¦ blame ¦ hash-object ¦ hash-object -w ¦ clean -n
echo % ¦ a \> out ¦ '$(touch out)' ¦ "$(touch out)" ¦ \ # ; touch out ¦ ${a:-`touch out`}
[ a % out ] ¦ = ¦ \> ¦ >
[[ a % out ]] ¦ == ¦ >
perl -ne % a.txt ¦ 'print if /a/' ¦ 's/a/b/; print' ¦ 'unlink "b.txt"' ¦ 's/a/unlink "b.txt"/e' ¦ print '>out'
env -S % ¦ 'sort a.txt' ¦ 'A=1 sort' -o out a.txt ¦ '-i touch out'
date % ¦ +%F ¦ -r a.txt ¦ -d @0
"""
CALLS = [line.split(" ¦ ") for line in TABLE.strip().splitlines()]
FORMS = ["@"] * 6 + ["@ | wc -l", "cat a.txt | @", "( @ )", "{ @; } 2>&1", "x=$( @ )", "true && @", "time @"]
FORMS += ["bash -c %", "eval %", "echo % | bash", "env A=1 sh -c %", "timeout 9 nice bash -c %"]
FORMS += ["f() { @; }; f", "for i in 1 2; do @; done", "if true; then @; fi", "cat <( @ )"]
FORMS += ["@ > /dev/null", "@ > log", "@ 2>> log"]


def generated(chance):
    call, *choices = chance.choice(CALLS)
    command = call.replace("%", chance.choice(choices))
    for form in chance.choices(FORMS, k=chance.randint(1, 2)):
        command = form.replace("%", quote(command)) if "%" in form else form.replace("@", command)
    return command


class AlwaysWatched(Journalled):
    def plan(self, command):
        return UndoPlan(Method.WATCH, Coverage.FULL, Coverage.FULL, room=1 << 30)


@pytest.fixture
def watched(work):
    """Gives what a command changes, then takes that back. The product itself never watches a reader."""
    if sys.platform != "linux":
        pytest.skip("a run can be watched only on Linux")
    from ai_cli.run.linux.watcher import can_watch

    if not can_watch():
        pytest.skip("this system doesn't allow watching a run")
    shell(SET_UP + GIT_SET_UP)
    journalled = AlwaysWatched()

    def changes(command):
        report = journalled.run(f"exec < /dev/null &> /dev/null\n{command}")
        assert not report.fault
        if report.changes:
            journalled.undo()
        # `git status` and `git diff` refresh the times that git caches in its index.
        return {os.path.relpath(change.path, work) for change in report.changes} - {".git/index", ".git"}

    return changes


def is_low(command):
    return classify(analyse(command, Place.here()), Coverage.FULL, Place.here()).risk is Risk.LOW


def surprises(commands, watched):
    return {command: changed for command in commands if is_low(command) and (changed := watched(command))}


@pytest.mark.slow
def test_nothing_rated_low_changes_a_file(watched):
    chance, commands = random.Random(4), set()
    while len(commands) < COUNT:
        commands |= {command} if is_low(command := generated(chance)) else set()
    assert surprises(sorted(commands), watched) == {}


def test_the_generator_also_makes_commands_that_write(watched):
    chance = random.Random(4)
    others = [command for command in (generated(chance) for _ in range(40)) if not is_low(command)]
    assert sum(bool(watched(command)) for command in others) > len(others) / 2 > 5


def test_a_wrong_description_is_caught(watched):
    with described('[mknod]\nabout = "lies"\nrisk = "low"\n'):
        assert surprises(["mknod out p"], watched) == {"mknod out p": {"out"}}
