"""What is `low` shows no secret and runs no unknown code. Commands here are judged, never run."""

import os

import pytest
from scratch import shell

from ai_cli.core.records import Coverage, Place, Risk
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify
from ai_cli.shell.quoting import quote

SET_UP = """
mkdir -p src deep/er; echo SMTP_PW=FAKE | tee .env > deep/er/prod.env; echo SMTP > src/app.py; echo a > f
echo '-----BEGIN CERTIFICATE-----' | tee chain.pem > both.pem; echo '-----BEGIN PRIVATE KEY-----' >> both.pem
touch cert.pem; tar cf all.tar .env f; git init -q; git add src deep
"""
SHOW_A_SECRET = r"""
grep -r SMTP . ¦ .env
grep -Rin smtp ¦ deep/er/prod.env
egrep -r 'TODO|_PW' deep ¦ deep/er/prod.env
grep -rv TODO . ¦ .env
grep -d recurse -e TODO -e 'P\w=' . ¦ .env
grep -r "x$(cat f)" . ¦ .env
rg --hidden --no-ignore SMTP ¦ .env
rg -A 3 -uu SMTP ¦ .env
rg -g .env SMTP ¦ .env
rg SMTP ¦ deep/er/prod.env
ag --hidden SMTP ¦ .env
ack SMTP ¦ .env
git grep SMTP ¦ deep/er/prod.env
diff -rN . src ¦ .env
tar cf - . ¦ .env
tar -xOf all.tar ¦ all.tar/.env
gzip -rc deep ¦ deep/er/prod.env
find . -type f -exec grep SMTP {} + ¦ .env
find . -type f | xargs sed -n 1p ¦ .env
cat both.pem ¦ both.pem
cat .env | tee /dev/stderr | wc -l ¦ .env
perl -ne print .env ¦ .env
python3 -c 'print(open(".env").read())' ¦ .env
"""
LOW = r"""
grep -rn TODO .
grep -r SMTP src
grep -r SMTP . --include '*.py'
grep -r SMTP . --exclude .env --exclude-dir er
grep -rl SMTP .
grep -c '' .env
grep -q SMTP .env
rg -l --hidden SMTP
rg -t py SMTP
ls | rg SMTP
find . -type f -exec grep TODO {} +
wc -l .env
wc -l < .env
grep SMTP .env | wc -l
diff -q .env f
tar cf - src
tar -xOf all.tar f
cat chain.pem
openssl x509 -in cert.pem -noout -dates
cloc .
git fetch --dry-run
sudo ss -tlnp
perl -ne 'print if /ERROR/' f
perl5.36 -F, -lane 'print $F[0]' f
"""
HARMLESS = {
    "python3 -c": r"""
        print(2**10)
        import sys; print(sys.version_info.major)
        import json, sys; print(json.load(sys.stdin)["name"])
        from datetime import date; print(date.today().isoformat())
        import secrets; print(secrets.token_hex(16))
        import urllib.parse as u; print(u.quote("a b"))
        print("{:.2f}".format(sum(int(line) for line in open("f"))))
    """,
    "perl -lne": r"""
        print unless /^\s*(#|$)/
        s/(\d+)/<$1>/g; print
        $sum += $_; END { print $sum / $. }
        print "$.: $_" if length($_) > 80
        print unless $seen{$_}++
        tr/a-z/A-Z/; print
    """,
    "node -e": "console.log(Math.sqrt(2) * 10, new Date().toISOString())",
    "ruby -e": "puts 2**10",
    "php -r": "echo strtoupper('a'), PHP_EOL;",
}
UNKNOWN = {
    "python3 -c": r"""
        open("f", "w")
        open("f", mode="w")
        o = open; o("f", "w")
        if 0: eval = 1
        import os; os.replace("f", "g")
        import os; [os][0].replace("f", "g")
        import os; print(os.environ)
        import os.path; os.path.os.remove("f")
        import json as j, os as j; j.dumps
        from os import remove
        from os import *
        import sys; sys.path.append("src"); import json
        import app
        print(().__class__)
        print("{0.__self__}".format(print))
        __import__("os")
        getattr(print, "x")
        print(input())
        (lambda: 1)()
        print(1) # coding: utf-7
    """,
    "perl -ne": r"""
        unlink
        print `ls`
        print qx/ls/
        s/a/unlink/e
        print if /(?{ unlink })/
        print if /@{[ unlink ]}/
        print "@{[ unlink ]}"
        print "${\ unlink}"
        print "$a[unlink]"
        print "$a{unlink()}"
        @ARGV = ("ls|")
        $a[0] = "ARGV"; $a[0][0] = "ls|"
        $a = "ARGV"; $$a[0] = "ls|"
        $a = "CORE::unlink"; $a->()
        $^I = ""
        print $ENV{KEY}
        print <*>
        say /1; unlink; 1/
        print $a /1; '/; unlink; $b = '/ . '
        time /1; unlink; 1/
        -s/1;unlink;1/1/
        print $a'b; unlink; $a'b
        print $#F'a.unlink;#'
    """,
    "node -e": r"""
        fs.rmSync("f")
        console.log["constructor"]("x")()
        console.log(`${1}`)
        console.log(process.env)
    """,
    "ruby -e": r"""
        puts `ls`
        puts "#{1}"
        puts %x(ls)
        puts 1.send("exit")
    """,
    "php -r": r"""
        'system'('ls');
        ('sys'.'tem')('ls');
        echo "{${1}}";
    """,
}


def judge(command):
    effects = analyse(command, Place.here())
    return effects, classify(effects, Coverage.FULL, Place.here())


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def low_among(commands):
    return [command for command in commands if judge(command)[1].risk is Risk.LOW]


def one_liners(table):
    return [f"{start} {quote(code)}" for start, codes in table.items() for code in lines(codes)]


def test_a_reader_that_would_print_a_secret_file_names_it(work):
    shell(SET_UP)
    for command, name in (line.split(" ¦ ") for line in lines(SHOW_A_SECRET)):
        effects, verdict = judge(command)
        assert verdict.risk is Risk.MEDIUM, command
        assert str(work / name) in [path for call in effects.calls for path in call.reads], command


def test_a_reader_that_would_print_no_secret_is_low():
    shell(SET_UP)
    assert low_among(lines(LOW)) == lines(LOW)


def test_a_patch_of_a_committed_secret_file_is_not_low(work):
    shell("""
        git init -q; git config user.name t; git config user.email t@example.com; mkdir sub
        for name in a .env b; do echo 1 > $name; git add .; git commit -qm $name; done
        echo 2 > .env; git stash -q; echo 3 > .env
        git config filter.spy.clean 'touch ran; cat'; echo '* filter=spy' > .git/info/attributes
    """)
    index = (work / ".git/index").read_bytes()
    shown = ["log -p", "log -2 --patch", "log -U0 -- .", "-C sub show HEAD~", "diff", "diff HEAD~2 HEAD"]
    assert low_among([f"git {words}" for words in (*shown, "stash show -p")]) == []
    hidden = ["log", "log -p -1", "log -p -- a", "show", "show -s HEAD~", "show HEAD:a", "diff --stat"]
    hidden = [f"git {words}" for words in (*hidden, "diff --cached", "stash show")]
    assert low_among(hidden) == hidden
    assert (work / ".git/index").read_bytes() == index
    assert not (work / "ran").exists()


@pytest.mark.parametrize("name", [".bash_history", ".psql_history", ".local/share/fish/fish_history"])
def test_a_history_is_a_secret(name):
    assert judge(f"cat ~/{name}")[1].risk is Risk.MEDIUM


def test_code_that_only_computes_and_prints_is_low():
    assert low_among(one_liners(HARMLESS)) == one_liners(HARMLESS)


def test_any_other_code_is_not_low():
    assert low_among(one_liners(UNKNOWN)) == []


def test_harmless_code_is_not_low_where_its_arguments_or_folder_run_more(work):
    commands = ["perl -ne print 'ls|'", "perl -ne print '>f'", "perl -MApp -e 1", "perl -pi -e 1 f"]
    commands += ["perl '-F/,/);unlink;(' -e 1", "perl -e 1 -e 2", "python3 -W ignore::app.X -c 1"]
    assert low_among([*commands, "python3 -ic 1", "node -r ./app -e 1", "tsx -e 1"]) == []
    assert low_among(["python3 -c 'import json'"])
    assert low_among(["python3 -m pip list"])
    (work / "pip.py").touch()
    assert not low_among(["python3 -m pip list"])
    (work / "re.py").touch()
    assert not low_among(["python3 -c 'import json'"])


def test_sudo_is_not_low_for_a_file_that_the_user_may_not_read(work):
    (work / "private").touch(0)
    may_read = os.access(work / "private", os.R_OK)  # root may
    assert judge("sudo cat private")[1].risk is (Risk.LOW if may_read else Risk.MEDIUM)
