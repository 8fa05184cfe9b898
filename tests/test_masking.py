import pytest
from hypothesis import given
from hypothesis import strategies as st

from ai_cli.masking import MASK, Masker, mask, mask_in

# Put together here, so that no scanner takes this file for a leak.
ISSUED = ["sk-" + "aB3" * 9, "AIza" + "x1" * 18, "ghp_" + "a1" * 18, "AKIA" + "A1" * 8, "xoxb-" + "12-ab" * 4]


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
