"""Folders and zips: which files count, and whom they show."""

import zipfile

import pytest
from numpy.testing import assert_array_equal

from facecore.data import load_faces
from facecore.data.decoding import MAX_FILE_BYTES
from tests.data.files import skipped_names, write_images, zip_folder


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "set"


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def load(request, folder):
    def load(**options):
        if request.param == "folder":
            return load_faces(folder, **options)
        top = "top" if request.param == "wrapped zip" else ""
        return load_faces(zip_folder(folder, folder.with_suffix(".zip"), top), **options)

    return load


def test_numeric_order(folder, load):
    images = write_images(folder, *(f"s{s}/{i}.png" for s in (1, 2, 10) for i in (1, 2, 10)))
    faces = load()
    assert_array_equal(faces.images, images)
    assert faces.labels.tolist() == ["s1"] * 3 + ["s2"] * 3 + ["s10"] * 3


def test_clutter_is_listed_and_never_a_person(folder, load):
    write_images(folder, "a/1.png", "a/2.png", "b/1.png", "preview.png", "__MACOSX/a/._2.png")
    clutter = ["README", ".DS_Store", "a/._1.png", "a/Thumbs.db", "b/WS_FTP.LOG", "b/b.info"]
    for name in clutter:
        (folder / name).write_text("BMI and other notes that start like a bitmap\n" * 3)
    (folder / "nobody").mkdir()
    faces = load()
    assert faces.labels.tolist() == ["a", "a", "b"]
    expected = {name.split("/")[-1] for name in clutter} | {"nobody", "preview.png"}
    assert expected <= skipped_names(faces)
    assert any("__MACOSX" in path for path, _ in faces.skipped)


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("subject01.gif,subject01.happy,subject02.wink.gif", "subject01,subject01,subject02"),
        ("anna_1.jpg,anna_2.jpg,bob-1.JPG", "anna,anna,bob"),
        ("anna.jpg,anna (2).jpg,bob 1.jpg", "anna,anna,bob"),
        ("Al_Lee_0001.jpg,Al_Roy_0001.jpg", "Al_Lee,Al_Roy"),
        ("anna.jpg,bob.jpg", "anna,bob"),
        ("1_1.pgm,1_2.pgm,2_1.pgm", "1,1,2"),
    ],
)
def test_flat_names(folder, load, names, people):
    images = write_images(folder, *names.split(","), format="GIF")
    faces = load()
    assert faces.labels.tolist() == people.split(",")
    assert_array_equal(faces.images, images)


@pytest.mark.parametrize(
    "names", ["1.png,2.png", "IMG_1.jpg,IMG_2.jpg", "anna1.jpg,anna2.jpg", "al_sad.png,al_glad.png"]
)
def test_doubtful_flat_names_ask_for_a_pattern(folder, names):
    write_images(folder, *names.split(","))
    with pytest.raises(ValueError, match=r"Cannot tell whom .*pattern="):
        load_faces(folder)


def test_doubtful_names_in_a_wrapped_zip_are_not_one_person(folder, tmp_path):
    write_images(folder, "anna1.jpg", "anna2.jpg", "bob1.jpg")
    with pytest.raises(ValueError, match="Cannot tell whom"):
        load_faces(zip_folder(folder, tmp_path / "set.zip", "top"))


def test_pattern(folder, load):
    write_images(folder, "x-anna-1.png", "y-bob-1.png")
    assert load(pattern=r"-(\w+)-").people == ["anna", "bob"]
    with pytest.raises(ValueError, match=r"no person in y-bob-1\.png"):
        load(pattern="(anna)")


def test_one_person_keeps_the_name_of_the_folder(folder, load):
    write_images(folder, "anna/IMG_1.jpg", "anna/IMG_2.jpg", "anna/DSC_1.jpg")
    assert load().people == ["anna"]


def test_lone_folder_of_several_names_is_ambiguous(folder):
    write_images(folder, "x/a_1.png", "x/a_2.png", "x/b_1.png")
    with pytest.raises(ValueError, match="suggest several people"):
        load_faces(folder)


def test_albums_belong_to_their_person(folder, load):
    write_images(folder, "a/2020/1.png", "a/2021/1.png", "b/1.png")
    assert load().labels.tolist() == ["a", "a", "b"]


def test_train_and_test_are_not_people(folder, load):
    write_images(folder, "train/a/1.png", "train/b/1.png", "test/a/1.png")
    with pytest.raises(ValueError, match="a set of people"):
        load()
    assert load(pattern="([^/]+)/[^/]+$").people == ["a", "b"]


def test_flat_set_with_a_subfolder_is_ambiguous(folder, load):
    write_images(folder, "a_1.png", "b_1.png", "thumbs/a_1.png")
    with pytest.raises(ValueError, match=r"thumbs.*exclude="):
        load()
    assert load(exclude="thumbs").people == ["a", "b"]


def test_default_exclusions(folder, load):
    write_images(folder, "a/1.pgm", "a/2.pgm.bad", "b/b_P00_Ambient.pgm", format="PPM")
    assert skipped_names(load()) == {"2.pgm.bad", "b_P00_Ambient.pgm"}
    assert len(load(exclude=())) == 3


def test_accents_spaces_and_chinese(folder, load):
    write_images(folder, "Zoe\u0308 B/é 1.png", "张伟/照片.png")
    assert load().people == ["Zo\xeb B", "张伟"]


def test_links_are_followed_but_not_in_circles(folder, tmp_path):
    write_images(tmp_path, "set/a/1.png", "elsewhere/1.png")
    (folder / "b").symlink_to(tmp_path / "elsewhere")
    (folder / "a/loop").symlink_to(folder)
    faces = load_faces(folder)
    assert (faces.people, skipped_names(faces)) == (["a", "b"], {"loop"})


def test_damaged_zips(folder, tmp_path):
    write_images(folder, "a/1.png")
    archive = zip_folder(folder, tmp_path / "set.zip")
    content = bytearray(archive.read_bytes())
    content[120] ^= 1
    archive.write_bytes(content)
    with pytest.raises(ValueError, match=r"set\.zip/a/1\.png.*unzipped"):
        load_faces(archive)
    archive.write_bytes(content[:100])
    with pytest.raises(ValueError, match=r"set\.zip is damaged"):
        load_faces(archive)


def test_zip_member_past_the_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("a/huge.png", b"x")
        archive.getinfo("a/huge.png").file_size = MAX_FILE_BYTES + 1
    with pytest.raises(ValueError, match=r"huge\.png.*256 MiB"):
        load_faces(tmp_path / "set.zip")
