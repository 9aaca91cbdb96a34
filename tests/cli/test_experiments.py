"""evaluate and search."""

import shutil

import pytest

import facecore as fc
from facecore.cli.grids import parse_axis
from facecore.cli.markup import latex, markdown
from facecore.cli.methods import METHODS


def test_all_methods_share_one_table(run):
    rows = run("evaluate people --method all --folds 2 --csv").csv
    assert [(row["method"], row["probes"]) for row in rows] == [(name, "60") for name in METHODS]


@pytest.mark.parametrize(
    ("split", "options"),
    [("stratified", {}), ("shots", {"shuffle": False}), ("shuffled", {"stratify": False})],
)
def test_answers_are_the_librarys(run, faces, split, options):
    cv = fc.kfold(faces.labels[:60], 6, random_state=4, **options)
    expected = fc.evaluate(fc.eigenfaces(3), faces[:60], cv=cv)
    words = "evaluate people -m eigenfaces --set pca__n_components=3 --seed 4 --answers --json"
    rows = run(words, "--split", split).json
    assert [row["answer"] for row in rows] == expected.predictions.tolist()


def test_the_first_images_train_and_figures_are_written(run, pictures):
    rows = run("evaluate people -m lbph --train-per-person 5 --answers --csv --figures out").csv
    assert [row["image"][-5:] for row in rows] == ["6.png"] * 10
    assert pictures("out") == {"cmc", "roc", "det", "open-set", "confusion-lbph"}


def test_a_saved_model_meets_strangers(run):
    shutil.copytree("newcomers", "people", dirs_exist_ok=True)
    (row,) = run("evaluate people --model model.npz --json").json
    assert (row["right"], row["probes"]) == (60, 60)
    assert row["strangers_named"] is not None


def test_a_failing_method_stops_no_other(run):
    result = run("evaluate people --size 10x8 -m lbph -m eigenfaces --json")
    assert result.refused("lbph: ")
    assert [row["method"] for row in result.json] == ["eigenfaces"]


def test_search_survives_a_failure_and_saves_the_best(run, pictures):
    result = run(
        "search people -g svc__kernel=odd,rbf -g svc__C=1,10 -o best.npz --figures out --json"
    )
    assert [each["score"] is None for each in result.json["candidates"]] == [
        True,
        True,
        False,
        False,
    ]
    assert "2 settings failed" in result.err
    assert fc.load("best.npz").get_params()["svc__C"] == result.json["best_params"]["svc__C"]
    assert pictures("out") == {"svc__kernel", "svc__C"}


def test_search_draws_from_ranges(run):
    words = "search people -g svc__gamma=0.01..0.1 -g pca__n_components=5..6 --draws 22 --folds 2"
    rows = run(words, "--csv").csv
    assert {row["pca__n_components"] for row in rows} == {"5", "6"}
    assert all(0.01 <= float(row["svc__gamma"]) <= 0.1 for row in rows)
    assert "2 more" in run(words).out


def test_values_are_literals_or_words():
    assert parse_axis("a=1,0.5,none,rbf,(2,3)") == ("a", [1, 0.5, None, "rbf", (2, 3)])


def test_the_seed_draws_the_training_images(run):
    words = "evaluate people -m eigenfaces --train-per-person 4 --answers --json --seed"
    first, again, other = ([row["image"] for row in run(words, seed).json] for seed in (0, 0, 1))
    assert first == again != other


def test_the_table_in_every_style(run, faces):
    words = "evaluate people -m eigenfaces -m lpp --train-per-person 1,3 --repeats 4 --seed 2"
    words += " --set pca__n_components=3"
    cv = fc.random_splits(faces.labels[:60], 3, 4, random_state=2)
    expected = fc.evaluate(fc.eigenfaces(3), faces[:60], cv=cv)
    row = run(words, "--csv").csv[1]
    assert (row["method"], row["train_per_person"], row["dimension"]) == ("eigenfaces", "3", "3")
    assert float(row["accuracy"]) == pytest.approx(expected.accuracy)
    cell = f"{100 * expected.accuracy:.1f} ± {100 * expected.deviation:.1f}"
    assert run(words).out.splitlines()[3].endswith(cell)
    assert run(words, "--markdown").out.splitlines()[2].endswith(f"| {cell} |")
    assert run(words, "--latex").out.splitlines()[4].endswith(cell.replace("±", r"$\pm$") + r" \\")


def test_accuracy_by_dimension(run, pictures):
    words = "evaluate people -m fisherfaces -m lbph --train-per-person 2 --dimensions 20,4,30"
    rows = run(words, "--json", "--figures", "out").json
    assert [row["dimension"] for row in rows] == [4, 9, None]
    assert pictures("out") == {"dimensions-2"}


def test_a_failure_in_one_column_leaves_the_others(run):
    words = "evaluate people -m eigenfaces --set pca__drop_first=12 --train-per-person 1,3 --json"
    result = run(words)
    assert result.refused("eigenfaces: drop_first=12")
    assert [row["train_per_person"] for row in result.json] == [3]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--repeats 3", "--train-per-person"),
        ("--dimensions 3", "--train-per-person"),
        ("--train-per-person 2,x", "2,3,5"),
        ("--train-per-person 2,6", "nothing to test"),
        ("--train-per-person 2,3 --answers", "several"),
        ("-m lpp -m crc --set pca__whiten=1", "no parameter"),
    ],
)
def test_bad_table_options_are_named(run, words, message):
    result = run(f"evaluate people {words}")
    assert result.status
    assert message in result.err


def test_names_stay_text_in_markup():
    columns = [["name", r"[a]_b & 5% \x{y} | <i>"]]
    assert markdown(columns, [False])[2] == r"| \[a\]\_b \& 5% \\x{y} \| \<i\> |"
    assert latex([["name", "a--b"]], [False])[4] == r"a-{}-b \\"
    assert latex(columns, [False])[4] == (
        r"{[}a]\_b \& 5\% \textbackslash{}x\{y\} \textbar{} \textless{}i\textgreater{} \\"
    )
