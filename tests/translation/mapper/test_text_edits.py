"""Model-written requests about parts of a text and about tables, whose answers are run on scratch files."""

import shutil
import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import translate

HEADER = "id,city,amount\n"
FILES = {
    "a.txt": "milk one\nTODO milk\nmilk 12\n",
    "b.txt": "pear\napple\npear\n",
    "n.txt": "12\n2\n150\n2\n",
    "t.csv": HEADER + "3,Oslo,30\n1,Lima,0\n2,Lima,145\n4,,8\n",
    "c.yaml": "host: a\nurl: localhost\n",
    "requirements.txt": "requests>=2.1 ; os_name == 'nt'\nrequests-mock\n",
    "i.json": '{"tags": ["a"]}\n',
}


@pytest.fixture(autouse=True)
def project(work):
    for name, text in FILES.items():
        (work / name).write_text(text)


def run(request, work):
    """What the answer prints, and the new text of each file that it changes."""
    proposal = translate(request, Place.here())
    assert isinstance(proposal, Proposal), proposal
    done = subprocess.run(["bash", "-c", proposal.command], cwd=work, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, ""), proposal.command
    now = {path.name: path.read_text() for path in work.iterdir() if path.is_file()}
    return done.stdout, {name: text for name, text in now.items() if text != FILES.get(name)}


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("replace milk with tea in the first line of a.txt and save it to a.txt",
         {"a.txt": "tea one\nTODO milk\nmilk 12\n"}),
        ("replace milk with tea in lines containing TODO in a.txt",
         {"a.txt": "milk one\nTODO tea\nmilk 12\n"}),
        ("remove the word one from the first 2 lines of a.txt", {"a.txt": "milk \nTODO milk\nmilk 12\n"}),
        ("remove the TODO lines from a.txt and put them in d.txt",
         {"a.txt": "milk one\nmilk 12\n", "d.txt": "TODO milk\n"}),
        ("insert b.txt after line 2 of a.txt",
         {"a.txt": "milk one\nTODO milk\npear\napple\npear\nmilk 12\n"}),
        ("insert b.txt at the top of a.txt", {"a.txt": FILES["b.txt"] + FILES["a.txt"]}),
        ("add the line b.txt at the top of a.txt", {"a.txt": "b.txt\n" + FILES["a.txt"]}),
        ("replace all numbers with X in a.txt", {"a.txt": "milk one\nTODO milk\nmilk X\n"}),
        ("delete lines containing numbers from a.txt", {"a.txt": "milk one\nTODO milk\n"}),
        ("delete the lines containing the word host from c.yaml", {"c.yaml": "url: localhost\n"}),
        ("replace the number 2 with 3 in n.txt", {"n.txt": "12\n3\n150\n3\n"}),
        ("change TODO to filter in a.txt", {"a.txt": "milk one\nfilter milk\nmilk 12\n"}),
        ("sort b.txt, remove duplicates and overwrite the file", {"b.txt": "apple\npear\n"}),
        ("filter out the TODO lines from a.txt in place", {"a.txt": "milk one\nmilk 12\n"}),
        ("replace spaces with newlines in c.yaml", {"c.yaml": "host:\na\nurl:\nlocalhost\n"}),
        ("update requests to 2.32.0 in requirements.txt",
         {"requirements.txt": "requests==2.32.0 ; os_name == 'nt'\nrequests-mock\n"}),
        ("delete rows where amount is not zero from t.csv", {"t.csv": HEADER + "1,Lima,0\n"}),
        ("delete rows where amount is not positive from t.csv",
         {"t.csv": HEADER + "3,Oslo,30\n2,Lima,145\n4,,8\n"}),
        ("delete the first 3 records from t.csv", {"t.csv": HEADER + "4,,8\n"}),
        ("sort t.csv in place", {"t.csv": HEADER + "1,Lima,0\n2,Lima,145\n3,Oslo,30\n4,,8\n"}),
        ("remove the first line of t.csv and sort it in place",
         {"t.csv": "1,Lima,0\n2,Lima,145\n3,Oslo,30\n4,,8\n"}),
        ("convert the city column of t.csv to uppercase and save it to t.csv",
         {"t.csv": HEADER + "3,OSLO,30\n1,LIMA,0\n2,LIMA,145\n4,,8\n"}),
        ("keep only the last row of t.csv", {"t.csv": HEADER + "4,,8\n"}),
        ("delete the last column of t.csv", {"t.csv": "id,city\n3,Oslo\n1,Lima\n2,Lima\n4,\n"}),
        ("delete every second line of n.txt", {"n.txt": "12\n150\n"}),
        ("replace the last occurrence of p with b on each line of b.txt", {"b.txt": "bear\napble\nbear\n"}),
        ("replace Lima with Rome in the city column of t.csv",
         {"t.csv": FILES["t.csv"].replace("Lima", "Rome")}),
    ],
)  # fmt: skip
def test_changes_just_this(words, changed, work):
    assert run(words, work) == ("", changed)


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("filter out the TODO lines from a.txt", "milk one milk 12"),
        ("filter out duplicates in b.txt", "pear apple"),
        (
            "sort t.csv by column 3 and print it from the highest to the lowest",
            HEADER + "2,Lima,145 3,Oslo,30 4,,8 1,Lima,0",
        ),
        ("print a.txt, keeping only the first column", "milk TODO milk"),
        ("list the numbers from 1 to 3, 2 on each line", "1 2 3"),
        ("sort t.csv by city without duplicates", HEADER + "1,Lima,0 2,Lima,145 3,Oslo,30 4,,8"),
        ("show the lines after the last match of TODO in a.txt", "milk 12"),
        ('print the contents of b.txt with "s" appended to each line', "pears apples pears"),
        ("number the lines of b.txt, counting from 9", "9 pear 10 apple 11 pear"),
        ("print all but the first word of each line of a.txt", "one milk 12"),
        ('convert "a b" to a hex string', "612062"),
        ("show rows where city is empty in t.csv", HEADER + "4,,8"),
        ("total amount per city in t.csv, highest first", "city,total Lima,145 Oslo,30 ,8"),
        ("total amount per city in t.csv sorted by amount", "city,total ,8 Oslo,30 Lima,145"),
        ("average amount per city in t.csv and show the top 1", "city,average Lima,72.5"),
        ("sum the amount where city is Lima in t.csv", "145"),
        ("sort the amounts in t.csv", "amount 0 8 30 145"),
        ("show the unique lines of n.txt in descending order", "150 12 2"),
        ("sort t.csv by amount descending and show the first 2 rows", HEADER + "2,Lima,145 3,Oslo,30"),
        ("show the first 2 cities in t.csv", "city Oslo Lima"),
        ("what is the most common city in t.csv", "city,count Lima,2"),
        ("count the lines in each .txt file and show the top 1", "4 ./n.txt"),
        ("total size of the .csv files per folder", f"{len(FILES['t.csv'])} ."),
        ("total size of the .csv files by extension", f"{len(FILES['t.csv'])} csv"),
    ],
)
def test_prints_this_and_changes_nothing(words, printed, work):
    output, changed = run(words, work)
    assert (output.split(), changed) == (printed.split(), {})


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_a_json_array_stays_an_array(work):
    assert run("set tags to [] in i.json", work)[1]["i.json"].split() == ["{", '"tags":', "[]", "}"]


@pytest.mark.parametrize("verb", ["set", "change"])
def test_a_key_of_a_json_file_gets_a_value_and_is_not_replaced(verb, work):
    (work / "i.json").write_text('{"name": "a"}')
    assert translate(f"{verb} name to bob in i.json", Place.here()).command.startswith("jq --arg value bob ")


@pytest.mark.parametrize(
    "words",
    [
        "sort the first 2 lines of a.txt and save it to a.txt",
        "remove duplicates from the first 2 lines of b.txt in place",
        "remove spaces from the first line of a.txt",
        "delete rows where city is not osloo from t.csv",
        "delete rows where amount is not even from t.csv",
        "change the city to Paris in t.csv",
        "set timeout to 30 in c.yaml",
        "change timeout to 30 in c.yaml",
        "set license to MIT in i.json",
        "set tags to [a,b] in i.json",
        "convert i.json to csv",
        "remove duplicates from b.txt and save them to d.txt",
        "remove the last line of a.txt and put it in d.txt",
        "replace localhost with my IP in c.yaml",
        "append a timestamp to a.txt",
        "add numbers to the start of each line of b.txt",
        "replace brackets with parentheses in a.txt",
        "insert b.txt before line 2 of a.txt",
        "print 3 columns of a.txt",
    ],
)
def test_gets_no_command(words):
    assert isinstance(translate(words, Place.here()), NoAnswer)
