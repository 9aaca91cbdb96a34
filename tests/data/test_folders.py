"""Folders and zips: which files count, and whom they show."""

import os
import zipfile

import pytest
from numpy.testing import assert_array_equal

from facecore.core.errors import InputError, Option
from facecore.data import load_faces
from facecore.data.decoding import MAX_FILE_BYTES
from tests.data.files import encoded, noise, skipped_names, write_images, zip_folder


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
        ("al_20240101_120000.jpg,al_20240305_081500.jpg,bo_2024-01-01 12.00.jpg", "al,al,bo"),
        ("User.1.1.jpg,User.1.2.jpg,User.2.1.jpg", "User.1,User.1,User.2"),
        ("m1_1.jpg,m2_1.jpg,s1_1.jpg,s2_1.jpg", "m1,m2,s1,s2"),
        ("emp1_1.jpg,emp2_1.jpg,emp3_1.jpg,emp4_1.jpg", "emp1,emp2,emp3,emp4"),
        ("al_lee_1.jpg,al_lee_2.jpg,bo_roy_1.jpg", "al_lee,al_lee,bo_roy"),
    ],
)
def test_flat_names(folder, load, names, people):
    images = write_images(folder, *names.split(","), format="GIF")
    faces = load()
    assert faces.labels.tolist() == people.split(",")
    assert_array_equal(faces.images, images)


@pytest.mark.parametrize(
    "names",
    [
        "1.png,2.png",
        "IMG_1.jpg,IMG_2.jpg",
        "subject_1.jpg,subject_2.jpg",
        "anna1.jpg,anna2.jpg",
        "al_sad.png,al_glad.png",
        "al_happy_1.jpg,al_sad_1.jpg,bo_happy_1.jpg",
        "Al_Happy_1.jpg,Al_Sad_1.jpg,Bo_Happy_1.jpg,Bo_Sad_1.jpg",
        "KA.AN1.39.tiff,KA.HA1.29.tiff,KL.AN1.167.tiff",
        "al_1_1.jpg,al_2_1.jpg,bo_1_1.jpg",
        "anna1_1.jpg,anna2_1.jpg",
        "anna_1_1.jpg,anna_2_1.jpg",
        "anna1_1.jpg,anna2_1.jpg,bob1_1.jpg,bob2_1.jpg",
        "Al_1.jpg,al_2.jpg",
        "01_al_1.jpg,02_al_1.jpg,03_bo_1.jpg",
    ],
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


@pytest.mark.parametrize(
    "names",
    [
        "train/al_1.png,train/bo_1.png,test/al_2.png,test/bo_2.png",
        "data/al_1.png,data/bo_1.png,test/al_2.png",
        "training-data/al/1.png,training-data/bo/1.png,test-data/al/2.png",
        "TrainDatabase/al_1.png,TestDatabase/bo_1.png",
        "red/al/1.png,blue/bo/1.png",
        "monday/al_1.png,monday/bo_1.png,friday/al_2.png,friday/bo_2.png",
        "monday/al/1.png,monday/bo/1.png,friday/al/2.png,friday/bo/2.png",
    ],
)
def test_sets_are_refused_and_the_advice_gives_the_people(folder, load, names):
    write_images(folder, *names.split(","))
    with pytest.raises(InputError, match="set of people") as caught:
        load()
    assert (caught.value.kind, caught.value.option) == ("ambiguous_labels", "pattern")
    people, folders = (part.value for part in caught.value.reason.parts if isinstance(part, Option))
    assert set(load(pattern=people).people) == {"al", "bo"}
    assert set(load(pattern=folders).people) == {name.split("/")[0] for name in names.split(",")}


@pytest.mark.parametrize(
    "layout", ["{set}/{who}{n}", "day{n}/{who}", "2024-01-0{n}/{who}", "202{n}/{who}/1"]
)
def test_sittings_are_not_people(folder, load, layout):
    sets = "ab" if "set" in layout else "abc"
    names = [
        layout.format(set=each, n=n, who=who)
        for n, each in enumerate(sets, 1)
        for who in ("al", "bo")
    ]
    write_images(folder, *(f"{name}.png" for name in names))
    with pytest.raises(InputError, match="set of people"):
        load()


@pytest.mark.parametrize("joint", "/_")
def test_a_few_folders_of_many_names_are_not_people(folder, load, joint):
    names = (f"{'fe' * (n % 2)}male/p{n}{joint}{shot}.png" for n in range(3) for shot in (1, 2))
    write_images(folder, *names)
    with pytest.raises(InputError, match="2 folders hold 3 names"):
        load()


@pytest.mark.parametrize(
    "names",
    [
        "al/beach/1.png,al/2.png,bo/party/1.png,bo/2.png",
        "al/al/1.png,bo/bo/1.png",
        "al/albert_1.png,al/albert_2.png,bo/bob_1.png,bo/bob_2.png",
        ",".join(f"{who}/{who}_{a}E-{e}.png" for who in ("al", "bo") for a in "uvw" for e in "12"),
    ],
)
def test_albums_and_series_that_leave_no_doubt(folder, load, names):
    write_images(folder, *names.split(","))
    assert load().people == ["al", "bo"]


@pytest.mark.parametrize("other", ["al lee", "Al_Lee", "Al Lee "])
def test_one_name_in_two_spellings_is_questioned(tmp_path, other):
    # In a zip, since many disks cannot hold both.
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for seed, name in enumerate(["Al Lee", other, "Bo"]):
            archive.writestr(f"{name}/1.png", encoded(noise(seed)))
    with pytest.raises(InputError, match="one person or two") as caught:
        load_faces(tmp_path / "set.zip")
    (pattern,) = (part.value for part in caught.value.reason.parts if isinstance(part, Option))
    assert len(load_faces(tmp_path / "set.zip", pattern=pattern).people) == 3


def test_a_lone_folder_with_a_common_name_is_no_person(folder, load):
    write_images(folder, "images/al.png", "images/bo.png")
    assert load().people == ["al", "bo"]


def test_one_person_with_odd_names(folder):
    write_images(folder, "al/IMG_1.jpg", "al/IMG_2.jpg", "al/beach.jpg")
    assert load_faces(folder).people == ["al"]


def test_unlabelled_test_images_beside_the_people(folder, load):
    write_images(folder, "training-data/al/1.png", "training-data/bo/1.png", "test-data/1.png")
    with pytest.raises(InputError, match="test-data looks like a set"):
        load()
    assert load(exclude="test-data").people == ["al", "bo"]


@pytest.mark.parametrize(
    "shots", ["IMG_1,IMG_2", "front_1,side_1", "01_1,02_1,03_1", "2020/1,2021/1,2022/1"]
)
def test_people_may_share_the_names_of_their_shots(folder, load, shots):
    people = ["Al", "Tester", "Val"]
    write_images(folder, *(f"{who}/{shot}.png" for who in people for shot in shots.split(",")))
    assert load().people == people


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "张三"), ("cp437", "José")])
def test_zip_with_names_in_another_encoding(folder, tmp_path, encoding, name):
    stand_in = "#" * len(name.encode(encoding))  # zipfile itself writes only ASCII and UTF-8
    write_images(folder, f"{stand_in}/1.png", "bo/1.png")
    archive = zip_folder(folder, tmp_path / "set.zip")
    content = archive.read_bytes().replace(f"{stand_in}/".encode(), f"{name}/".encode(encoding))
    archive.write_bytes(content)
    with pytest.raises(InputError, match=r"set\.zip.*encoding="):
        load_faces(archive)
    assert set(load_faces(archive, encoding=encoding).people) == {name, "bo"}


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


@pytest.mark.skipif(os.name == "nt", reason="only privileged users may make links")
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
    with pytest.raises(ValueError, match=r"set\.zip: It is damaged"):
        load_faces(archive)


def test_zip_member_past_the_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("a/huge.png", b"x")
        archive.getinfo("a/huge.png").file_size = MAX_FILE_BYTES + 1
    with pytest.raises(ValueError, match=r"huge\.png.*256 MiB"):
        load_faces(tmp_path / "set.zip")
