import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ai_cli.safety.masking import (
    MASK,
    Masker,
    is_secret_name,
    mask,
    mask_file,
    mask_in,
    mask_together,
    secrets_in_answer,
    secrets_in_file,
    secrets_of,
)

# Put together here, so that no scanner takes this file for a leak.
ISSUED = ["sk-" + "aB3" * 9, "AIza" + "x1" * 18, "ghp_" + "a1" * 18, "AKIA" + "A1" * 8, "xoxb-" + "12-ab" * 4]
PASSWORDS = ["FAKEb1aaaaaa", "hunter2", "k9!xQ-72.vb"]


def rows(table):
    """Pairs of a file's name and a text."""
    for line in Path(__file__).with_name(table).read_text().splitlines()[2:]:
        if re.fullmatch(r"\[[\w./-]+\]", line):
            name = line[1:-1]
        elif line:
            yield name, line.replace("⏎", "\n")


def masked(name, text):
    return mask(text) if name == "typed" else mask_file(text, "" if name == "output" else name)


def wrong(cases):
    return [(name, got) for name, text, right in cases if (got := masked(name, text)) != right]


@pytest.mark.parametrize("password", PASSWORDS)
def test_the_usual_ways_of_writing_a_password_are_masked(password):
    cases = [
        (name, text.replace("§", password), text.replace("§", MASK)) for name, text in rows("secrets.txt")
    ]
    assert wrong(cases) == []


@pytest.mark.parametrize("password", ["swordfish", "BlueHeron", "Grüezi", *PASSWORDS])
def test_a_password_needs_no_digit_where_nothing_else_can_stand(password):
    cases = [(name, text.replace("§", password), text.replace("§", MASK)) for name, text in rows("words.txt")]
    assert wrong(cases) == []


@pytest.mark.parametrize(
    ("name", "text", "password"),
    [
        ("typed", "my passphrase is §", "correct horse battery staple"),
        ("typed", "change the wifi password to § and reconnect", "blue heron lake"),
        ("main.go", "const password = `§`", "blue heron lake"),
        ("app.service", 'Environment="DB_PASSWORD=§"', "blue heron lake"),
        ("notes.txt", "wifi password: §", "blue heron lake"),
        ("output", "Your temporary password is §", "BlueHeron"),
        ("app.py", 'ssh.connect("host", 22, "root", "§")', "Heron2024"),
        ("app.rb", "Net::SMTP.start('mail', 25, 'example', 'ann', '§')", "Heron2024"),
    ],
)
def test_phrases_and_compound_words_are_masked_whole(name, text, password):
    assert masked(name, text.replace("§", password)) == text.replace("§", MASK)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_in_output_is_masked(encoding):
    output = "password = swordfish\r\nport = 1\r\n".encode(encoding).decode(errors="replace")
    assert mask_file(output).lstrip("\0") == f"password = {MASK}\r\nport = 1\r\n"
    assert "password = __MASKED_1__" in Masker().data(output)
    assert mask_file("./a\0./b\0") == "./a\0./b\0"


def test_a_part_of_a_text_shows_no_part_of_a_secret():
    text = "a = 1\npassword = hunter22\nb = 2"
    parts = [mask_file(text, "a.ini", part=part) for part in (slice(0, 20), slice(20, 99), slice(26, 29))]
    assert parts == [f"a = 1\npassword = {MASK}", f"{MASK}\nb = 2", "b ="]


def test_they_are_masked_in_piped_text_too():
    needs_its_name = (".htpasswd", "typed")
    texts = [text for name, text in rows("secrets.txt") if name not in needs_its_name]
    assert wrong(("output", text.replace("§", PASSWORDS[0]), text.replace("§", MASK)) for text in texts) == []


def test_ordinary_code_and_requests_stay():
    assert wrong((name, text, text) for name, text in rows("ordinary.txt")) == []


def test_masked_text_stays():
    texts = [(name, text.replace("§", MASK)) for name, text in rows("secrets.txt")]
    assert wrong((name, text, text) for name, text in texts) == []


def test_line_ends_and_a_byte_order_mark_change_nothing():
    files = [
        (name, text)
        for table in ("secrets.txt", "ordinary.txt")
        for name, text in rows(table)
        if name != "typed"
    ]
    texts = [(name, "\ufeff" + f"{text}\n".replace("\n", "\r\n")) for name, text in files]
    assert (
        wrong((name, text.replace("§", PASSWORDS[0]), text.replace("§", MASK)) for name, text in texts) == []
    )


@pytest.mark.parametrize("secret", [*ISSUED, "eyJhbGciOiJ9.eyJzdWIiOiIx.c2ln"])
def test_an_issued_key_is_known_anywhere(secret):
    assert mask(f"use '{secret}', please") == f"use '{MASK}', please"


@pytest.mark.parametrize(
    "text",
    [
        "export API_KEY=SECRET",
        "PGPASSWORD='SECRET' psql",
        'DB_PASS="SECRET" run',
        "AWS_SECRET_ACCESS_KEY = SECRET",
        '{"client_secret": "SECRET", "a": 1}',
        "password: SECRET",
        "gh auth --token SECRET -v",
        "tool --api-key=SECRET",
        "curl -H 'Authorization: Bearer SECRET' x",
        "curl -H 'X-Api-Key: SECRET' x",
        "curl -s -u me:SECRET x",
        "curl 'https://x/y?key=SECRET&a=1'",
        "git clone https://me:SECRET@host/a",
        "mysql -u root -pSECRET db",
        "sshpass -p SECRET ssh x",
        "docker login -u me -p SECRET",
        "openssl enc -pass pass:SECRET",
        "log in with password SECRET.",
        "my api key is SECRET",
        "zip it with the password 'SECRET'",
        "-----BEGIN RSA PRIVATE KEY-----\nSECRET\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\nSECRET",
    ],
)
def test_a_secret_is_known_by_what_stands_before_it(text):
    masked = mask(text.replace("SECRET", "s3cr3t-Va1ue").replace("AWS_s3cr3t-Va1ue", "AWS_SECRET"))
    assert masked == text.replace("SECRET", MASK).replace(f"AWS_{MASK}", "AWS_SECRET")
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "grep password app.py",
        "find the word password in notes2024.txt",
        "show the token count of file1.txt",
        "cut -d: -f1 /etc/passwd",
        "cat: /etc/passwd: Permission denied",
        "sort --key=2 a",
        'export TOKEN="$OTHER" PASSWORD=$(pass show x)',
        "docker login --password-stdin",
        "mysql -p db",
        "mkdir -p task-list-for-the-next-quarter-2024",
        "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
        "open http://localhost:8080/@me",
        "grep 'password=' app.ini",
        'grep -r "token:" src',
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text


def test_the_values_of_secret_variables_are_known(monkeypatch):
    for name, value in {
        "MY_TOKEN": "just words",
        "SSH_KEY": "/home/me/id",
        "A_KEY": "ls",
        "B": "other words",
    }.items():
        monkeypatch.setenv(name, value)
    assert mask("ls just words /home/me/id other words") == f"ls {MASK} /home/me/id other words"


def test_a_secret_keeps_its_number_and_only_a_typed_one_can_be_put_back():
    masker = Masker()
    assert masker.data(f"{ISSUED[0]} {ISSUED[1]}") == "__MASKED_1__ __MASKED_2__"
    assert masker.typed(ISSUED[1]) == "__MASKED_2__"
    assert masker.restorable == {"__MASKED_2__": ISSUED[1]}
    assert (mask_in("echo x__MASKED_2__y"), mask_in("echo MASKED")) == ("__MASKED_2__", None)


@given(
    st.lists(st.sampled_from(["token", "=", " ", "'", "abc123", "://a:", "@", "\n", ISSUED[0]]), max_size=9)
)
def test_putting_the_secrets_back_gives_the_text(pieces):
    masker = Masker()
    text = masker.typed("".join(pieces))
    for masked, secret in masker.restorable.items():
        text = text.replace(masked, secret)
    assert text == "".join(pieces)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("typed", "set the password for bob to §"),
        ("typed", "my password is §"),
        ("typed", "zip docs with the password §, please"),
        ("typed", "use § as the password"),
        ("a.py", 'password = "§"'),
        ("a.yml", "password: §"),
        ("output", "a.ini:3:password = §"),
    ],
)
def test_a_plain_word_is_a_password_where_one_is_announced(name, text):
    assert masked(name, text.replace("§", "swordfish")) == text.replace("§", MASK)


@pytest.mark.parametrize(
    "password", ["correct horse battery staple", "pa$$w0rd", "a;b&c#d{9}", "été-à-Zürich7"]
)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "password = '§'"),
        ("a.yml", "password: §"),
        (".env", "DB_PW=§"),
        ("typed", 'the password is "§"'),
    ],
)
def test_a_password_may_hold_spaces_and_symbols(name, text, password):
    assert masked(name, text.replace("§", password)) == text.replace("§", MASK)


def test_a_password_that_is_a_word_is_masked_only_where_it_is_given():
    text = "image: postgres\nPOSTGRES_PASSWORD: {0}\nPW: {1}\n# was {1}"
    assert mask_file(text.format("postgres", "hunter22"), "a.yml") == text.format(MASK, MASK)


def test_a_requests_secret_is_masked_in_its_command_however_that_quotes_it():
    request, command = mask_together('set the password to "it\'s 4u"', "frob 'it'\\''s 4u' \"it's 4u\"")
    assert (request, command) == (f'set the password to "{MASK}"', f"frob '{MASK}' \"{MASK}\"")
    masker = Masker(["it's 4u"])
    masker.typed("frob 'it'\\''s 4u'")
    assert masker.restorable == {"__MASKED_1__": "it's 4u"}


def test_the_names_of_secret_variables_are_known():
    secret = """SMTP_PW dbPass MYSQL_PWD PGPASSWORD GH_PAT NPM_AUTH AWS_ACCESS_KEY_ID DB_PASS_PROD SSHPASS
        SECRET_KEY_BASE API_KEY_2 STRIPE_KEY PASSWORD_MYSQL npm_config__authToken TF_VAR_db_password"""
    other = """PWD OLDPWD PATH SSH_AUTH_SOCK GIT_ASKPASS PASSWORD_STORE_DIR max_tokens MAX_TOKENS SORT_KEY
        BYPASS KEYTIMEOUT XDG_SESSION_ID XAUTHORITY TOKENIZERS_PARALLELISM"""
    assert list(filter(is_secret_name, f"{secret} {other}".split())) == secret.split()
    values = {"SMTP_PW": "hunter2", "DATABASE_URL": "postgres://me:s3cr3t99@db/a", "PGPASSWORD": "postgres"}
    assert secrets_of(values) == ["hunter2", "s3cr3t99"]


def test_only_a_files_distinctive_secrets_are_to_be_masked_elsewhere():
    dotenv = (
        "DEBUG=true\nHOST=db1.example.org\nexport A='x9Kq2Lm8Zp' # b\nDB_PW=correcthorse\nPG_PW=postgres\n"
    )
    assert secrets_in_file(dotenv, ".env") == ["correcthorse", "x9Kq2Lm8Zp"]
    assert secrets_in_file("def my_fixture(): ...\npassword = 'my_fixture'", "a.py") == []
    assert secrets_in_file("url = https://x9Kq2Lm8Zpx9Kq2Lm8Zp@host/a", "config") == ["x9Kq2Lm8Zp" * 2]


@pytest.mark.parametrize(
    ("question", "answer", "secrets"),
    [
        ("Which password should the archive have?", "swordfish", ["swordfish"]),
        ("What is the password?", "it is hunter2", ["hunter2"]),
        ("YOUR_API_KEY", "abcd1234", ["abcd1234"]),
        ("__MASKED__", "swordfish", ["swordfish"]),
        ("Which password file?", "vault2", []),
        ("Which folder?", "Backup2024", []),
    ],
)
def test_the_answer_to_a_question_for_a_password_is_one(question, answer, secrets):
    assert secrets_in_answer(question, answer) == secrets


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'conn = MySQLdb.connect("db01", "root", "§", "shop")'),
        ("Store.java", 'store.load(file, "§".toCharArray());'),
        ("output", "A temporary password is generated for root@localhost: §"),
        ("output", "+----+----+\n| user | password |\n+----+----+\n| bob2 | § |\n| eve | § |"),
        ("typed", "swap the old token for § in config.yml"),
        ("typed", "unzip Photos2024.zip with §"),
    ],
)
def test_a_value_that_stands_out_needs_only_a_hint(name, text):
    assert masked(name, text.replace("§", "Tr0ub4dor3")) == text.replace("§", MASK)


def test_a_password_that_reads_like_a_flag_takes_no_value():
    assert mask("mysql -uroot -pTopSecret shop") == f"mysql -uroot -p{MASK} shop"
