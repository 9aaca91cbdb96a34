import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from facecore.data import load_faces, read_images
from tests.data.files import skipped_names, write_images

NAMES = ("s/b.png", "s/Zo\xeb, a.png")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    write_images(folder, *NAMES)
    return folder


def load(folder, text, saved_as="utf-8", **options):
    (folder / "list.csv").write_bytes(text.encode(saved_as))
    return load_faces(folder / "list.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        "s/b.png;7\ns/Zoë, a.png;-1",
        "\ufeffs/b.png;7\r\n\r\ns/Zoë, a.png;-1\r\n;\r\n",
        's/b.png,7\r"s/Zoë, a.png",-1\r',
        "path\tlabel\ns\\b.png\t7\n.\\s\\Zoë, a.png\t-1\n",
        's/b.png   7\n"s/Zoë, a.png" -1\n',
        "sep=;\nFaces v1.2\nfile;who\n s/b.png ; 7.0 ;\n# note\ns/Zoe\u0308, a.png;-1.0;\n",
        "7;s/b.png\n-1;s/Zoë, a.png\n",
        ',path,age,Label\n0,s/b.png,30,7\n1,"s/Zoë, a.png",40,-1\n',
        'id,image,person_id\n1,s/b.png,7\n2,"s/Zoë, a.png",-1\n',
        'File Name,Subject ID,name\ns/b.png,7,Bo\n"s/Zoë, a.png",-1,Zoë\n',
        "{folder}/s/b.png;7\n{folder}/s/Zoë, a.png;-1\n",
    ],
)
def test_every_form_reads_as_the_clean_one(folder, text):
    faces = load(folder, text.format(folder=folder))
    assert (faces.labels.tolist(), faces.skipped) == ([7, -1], [])
    assert_array_equal(faces.images, read_images(folder / name for name in NAMES))


@pytest.mark.parametrize(
    ("written", "label"),
    [
        ("007", "007"),
        ("\uff17", 7),
        ("Anna\xa0Lee", "Anna Lee"),
        ("=1+1", "=1+1"),
        ("9" * 19, "9" * 19),
        (str(10**18), 10**18),
    ],
)
def test_labels(folder, written, label):
    assert load(folder, f"s/b.png;{written}").people == [label]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No line names an image"),
        ("path;label\n", "No line names an image"),
        ("s/b.png;1\ns/b.png;\n", "Line 2.*a path and a label"),
        ("s/b.png\ns/b.png;1\n", "Line 1.*a path and a label"),
        ("s/b.png,Lee,Anna\n", "Line 1.*more than a path and a label"),
        ('s/b.png;"Anna\ns/b.png;Bob\n', "runs on to line 2"),
        ("id,image,who\n1,s/b.png,Al\n2,s/b.png,Al\n", "calls one column 'label'"),
        ("id,image\n1,s/b.png\n2,s/b.png\n", "only numbers the rows"),
        ("image,name,class\ns/b.png,Al,5b\ns/b.png,Bo,5b\n", "'name' or 'class'"),
        ("s/b.png;1\ns/b.png;NaN\n", "Line 2.*'NaN'"),
        ("s/b.png;1\ns/b.png;1.000\n", r"Line 2.*'1\.000'"),
        ("s/b.png;Al\ns/Zoë, a.png;al\n", "'Al' and 'al' may be one person"),
        ("s/b.png;1.23E+11\n", "Line 1.*plain digits"),
    ],
)
def test_ambiguous_lists(folder, text, message):
    with pytest.raises(ValueError, match=rf"list\.csv.*{message}"):
        load(folder, text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings(folder, encoding):
    with pytest.raises(ValueError, match=r"CSV UTF-8.*encoding="):
        load(folder, "s/b.png;Zoë\n", encoding)
    assert load(folder, "s/b.png;Zoë\n", encoding, encoding=encoding).people == ["Zoë"]


@pytest.mark.parametrize("start", ["F:/faces/", "F:\\faces\\", "/home/nobody/faces/", "../faces/"])
def test_paths_from_another_machine(folder, start):
    with pytest.raises(FileNotFoundError) as caught:
        load(folder, f"{start}s/b.png;1\n")
    assert f"remove '{start}' from the start of each path" in str(caught.value)


def test_a_missing_first_file_is_not_a_header(folder):
    text = "subject01.gone;1\ns/b.png;2\n"
    with pytest.raises(FileNotFoundError, match=r"subject01\.gone"):
        load(folder, text)
    assert skipped_names(load(folder, text, on_error="skip")) == {"subject01.gone"}


PIECES = st.sampled_from([*NAMES, "s/b.png;1\n", "label", "x" * 300, *';,\t |"\r\n\\/#.\0-17'])


@pytest.mark.large
@pytest.mark.filterwarnings("ignore:.*the same image")
@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_gives_faces_or_a_clear_error(folder, text):
    try:
        outcome = load(folder, text, on_error="skip")
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "list.csv" in outcome
    else:
        assert set(outcome.paths) <= {str(folder / name) for name in NAMES}
        assert "" not in outcome.people
