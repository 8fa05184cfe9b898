import pytest
from hypothesis import given
from hypothesis import strategies as st

from ai_cli.safety.effects.passwords import passwords_in

GIVEN = r"""
zip -r -P @ a.zip src
zip -rP@ a.zip src
unzip -P '@' a.zip
7z a -p@ -mhe=on a.7z src
rar a -hp@ a.rar src
htpasswd -bc users ann @
htpasswd -nbB ann @
openssl enc -aes-256-cbc -k @ -in a
openssl pkcs12 -export -passout pass:@
openssl passwd -6 @
gpg --batch --passphrase=@ -c a
ssh-keygen -t ed25519 -N "@" -f key
ldapsearch -x -D cn=admin -w @
smbclient //files/docs -U ann%@
keytool -list -storepass @
nmcli dev wifi connect home password @
nmcli con modify home wifi-sec.psk @
useradd -m -p @ ann
qpdf --password=@ --decrypt a.pdf b.pdf
qpdf --encrypt @ @ 256 -- a.pdf b.pdf
pdftk a.pdf output b.pdf user_pw @
echo ann:@ | sudo chpasswd
printf '%s\n' @ | sudo -S ls
chpasswd <<< ann:@
cd src && A=1 sudo -u ann nice /usr/bin/zip -P @ a.zip b | cat
ssh web 'unzip -P @ a.zip'
bash -c "unzip -P @ a.zip"
echo "$(unzip -p -P @ a.zip)"
find . -name '*.zip' -exec unzip -P @ {} \;
for f in *.zip; do unzip -P @ "$f"; done
unknown-wrapper --fast unzip -P @ a.zip
unzip -P '@
if unzip -P @ a.zip; then (
"""


@pytest.mark.parametrize("form", GIVEN.strip().splitlines())
def test_finds_the_password_and_nothing_else(form):
    assert passwords_in(form.replace("@", "tulip")) == ["tulip"]


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ('zip -P "$PASSWORD" a.zip b', []),
        ("zip -P $(cat pw) a.zip b", []),
        ("zip -P '$ecret' a.zip b", ["$ecret"]),
        (r"zip -P two\ words a.zip b", [r"two\ words"]),
        ("ssh-keygen -N '' -f key", []),
        ("openssl enc -pass file:pw.txt", []),
        ("7z x -otemp a.7z", []),
        ("mkdir -p src; grep -P tulip a; echo tulip | sudo tee a", []),
    ],
)
def test_gives_only_literal_passwords_as_they_are_spelled(command, found):
    assert passwords_in(command) == found


@given(st.lists(st.sampled_from([*"'\"\\`$()|;<\0\n ", "zip ", "-P", "sudo ", "sh -c ", "x"])).map("".join))
def test_any_text_gives_only_parts_of_itself(text):
    assert all(password in text for password in passwords_in(text))
