"""The second part: the methods side by side on one split."""

from typing import NamedTuple

import facecore as fc
from facecore.cli.demo.timing import timed
from facecore.cli.messages import describe
from facecore.cli.methods import METHODS
from facecore.cli.output import print_table, say
from facecore.cli.scores import SCORE_FORMATS, score_row


class Outcome(NamedTuple):
    model: fc.Recognizer
    evaluation: fc.Evaluation


def compare_methods(train: fc.Faces, test: fc.Faces) -> dict[str, Outcome]:
    say()
    say("Each method on that split:")
    outcomes, rows = {}, []
    for name in ("eigenfaces", "fisherfaces", "svm", "default"):
        if len(train.people) == 1 and name in ("fisherfaces", "svm"):
            say(f"Skipped {name}, which needs at least two people.")
            continue
        # Every probe is of someone known, so no threshold is needed.
        model = METHODS[name]().set_params(false_accept_rate=None)
        try:
            fit_seconds = timed(model.fit, train)[1]
        except ValueError as error:
            say(f"Skipped {name}: {describe(error)}")
            continue
        test_seconds = timed(model.predict, test)[1]
        outcomes[name] = Outcome(model, fc.evaluate(model, test))
        scores = score_row(outcomes[name].evaluation)
        rows.append(
            {
                "method": name,
                "dimensions": model.gallery_.n_features_in_,
                "right": f"{scores['right']} of {scores['probes']}",
                "accuracy": scores["accuracy"],
                "eer": scores["eer"],
                "fit ms": round(1000 * fit_seconds),
                "predict ms": round(1000 * test_seconds),
            }
        )
    print_table(rows, SCORE_FORMATS)
    return outcomes


def list_answers(outcomes: dict[str, Outcome], test: fc.Faces) -> None:
    """A row a probe and a column a method."""
    rows = [
        {"image": path, "person": label}
        for path, label in zip(test.paths, test.labels, strict=True)
    ]
    for name, (_, result) in outcomes.items():
        for row, answer, is_right in zip(rows, result.predictions, result.correct, strict=True):
            row[name] = answer if is_right else f"{answer} (wrong)"
    say()
    say("Every probe's answer:")
    print_table(rows)
