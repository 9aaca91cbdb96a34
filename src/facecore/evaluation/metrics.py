"""The measures of a recognizer, from its answers and distances."""

from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

import numpy as np

from facecore.core.labels import common_type, encode, same
from facecore.core.validation import Array

_Z_95 = 1.959964
# Past so many pairs of a probe and a person, their distances are rounded up to a few binary digits.
_MOST_EXACT_PAIRS = 1 << 23
_DROPPED_BITS = 40  # of float64's 52, which leaves steps of at most 0.025%


def deviation(scores: Array) -> float:
    """The sample standard deviation, which one score does not have."""
    return float(np.std(scores, ddof=1)) if len(scores) > 1 else np.nan


def tally(genuine: Array, impostor: Array, pairs: int) -> tuple[Array, Array, Array]:
    """Some of so many `pairs`, as `Curve.of` takes them, in bounded memory."""
    if pairs <= _MOST_EXACT_PAIRS:
        return genuine, impostor, np.ones(len(impostor), np.uint32)

    def steps(distances: Array) -> Array:  # the bits of a positive float rise as it does
        return (-(-distances.view(np.int64) >> _DROPPED_BITS)).astype(np.int32)

    def values(steps: Array) -> Array:
        return (steps.astype(np.int64) << _DROPPED_BITS).view(np.float64)

    distinct, repeats = np.unique(steps(impostor), return_counts=True)
    return values(steps(genuine)), values(distinct), repeats


class Curve(NamedTuple):
    """At each threshold, the shares of impostors and of genuine probes that are accepted."""

    thresholds: Array
    false_accept_rates: Array
    accept_rates: Array

    @classmethod
    def of(cls, genuine: Array, impostor: Array, repeats: Array | None = None) -> "Curve":
        """An infinite genuine distance is never accepted. `repeats` counts each impostor's."""
        if repeats is None or repeats.max() == 1:
            impostor, below = np.sort(impostor), np.arange(len(impostor) + 1)
        else:
            order = impostor.argsort()
            impostor, below = impostor[order], np.append(0, repeats[order].cumsum())
        genuine = np.sort(genuine)
        # Between genuine distances only the false accepts change; a thousand of those show it.
        ranks = below.searchsorted(np.geomspace(1, below[-1], 1000).round().astype(np.intp)) - 1
        steps = np.concatenate([genuine, np.nextafter(genuine, -np.inf), impostor[ranks]])
        thresholds = np.unique(np.append(steps[np.abs(steps) < np.finfo(float).max], -np.inf))
        return cls(
            thresholds,
            below[impostor.searchsorted(thresholds, "right")] / below[-1],
            genuine.searchsorted(thresholds, "right") / len(genuine),
        )

    def equal_error_rate(self) -> float:
        false_reject_rates = 1 - self.accept_rates
        return float(np.interp(0, self.false_accept_rates - false_reject_rates, false_reject_rates))


class OpenSet(NamedTuple):
    """How `identify` does, at the model's own threshold and, in `curve`, at any other."""

    false_accept_rate: float  # of the strangers, the share that got a name
    identification_rate: float  # of the enrolled, the share accepted and named correctly
    strangers: int  # how many such probes there were
    curve: Curve


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. The arrays have an entry for each probe that was tested.

    Attributes
    ----------
    indices, folds : ndarray
        Each probe's place in `X`, and the fold that tested it.
    labels, predictions, correct : ndarray
        Its person, the answer, and whether they agree.
    distances : ndarray
        To the predicted person's nearest template.
    ranks : ndarray
        The right person's place among the candidates, from 1; 0 if not enrolled.
    people : int
        How many there are.
    accuracy, interval
        The share of right answers, and its 95% interval.
    fold_scores, deviation
        Each fold's accuracy, and their standard deviation.
    cmc : ndarray
        The accuracy within the first r candidates.
    roc, eer
        Verification's curve and equal error rate; None with a single person.
    open_set
        How `identify` does with strangers; None where there could be none.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=4, size=(28, 23))
    >>> result = fc.evaluate(fc.eigenfaces(), faces, cv=2)
    >>> len(result.predictions), len(result.fold_scores)
    (32, 2)
    """

    indices: Array = field(repr=False)  # of the probe in X
    folds: Array = field(repr=False)
    labels: Array = field(repr=False)
    predictions: Array = field(repr=False)
    distances: Array = field(repr=False)  # to the predicted person's nearest template
    ranks: Array = field(repr=False)  # of the right person, from 1; 0 if not enrolled
    people: int
    roc: Curve | None = field(repr=False)  # of verification; None with a single person
    open_set: OpenSet | None = field(repr=False)  # None where there could be no strangers

    @property
    def correct(self) -> Array:
        """Whether each answer is right."""
        return same(self.labels, self.predictions)

    @property
    def accuracy(self) -> float:
        """The share of right answers."""
        return float(self.correct.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. An image that is tested in several folds counts once."""
        count, share = len(np.unique(self.indices)), self.accuracy
        pull = _Z_95**2 / count
        reach = sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
        return min(max(low, 0.0), share), max(min(high, 1.0), share)

    @property
    def fold_scores(self) -> Array:
        """The accuracy in each fold."""
        return np.bincount(self.folds, self.correct) / np.bincount(self.folds)

    @property
    def deviation(self) -> float:
        """The standard deviation of `fold_scores`; NaN for a single fold."""
        return deviation(self.fold_scores)

    @property
    def cmc(self) -> Array:
        """Entry r - 1 is the share of probes whose person is among the first r candidates."""
        return np.bincount(self.ranks, minlength=self.people + 1)[1:].cumsum() / len(self.ranks)

    @property
    def eer(self) -> float | None:
        """The rate at which verification's false accepts and false rejects are equal."""
        return None if self.roc is None else self.roc.equal_error_rate()

    def confusion(self) -> tuple[Array, Array]:
        """Count the probes by true and predicted label.

        Returns
        -------
        labels : ndarray of shape (c,)
            Sorted.
        counts : ndarray of shape (c, c)
            With a row for each true label, and a column for each predicted one.
        """
        dtype = common_type(self.labels, self.predictions)
        classes, codes = encode(np.concatenate([self.labels, self.predictions], dtype=dtype))
        counts = np.zeros((len(classes), len(classes)), np.intp)
        np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
        return classes, counts

    def __repr__(self) -> str:
        low, high = self.interval
        facts = [
            f"{self.correct.sum()} of {len(self.labels)} right, "
            f"{self.accuracy:.1%} ({low:.1%} to {high:.1%})"
        ]
        if self.eer is not None:
            facts.append(f"EER {self.eer:.1%}")
        if self.open_set is not None:
            false_accepts, named = self.open_set[:2]
            facts.append(f"open set {named:.1%} with {false_accepts:.1%} of strangers named")
        return f"<Evaluation: {'; '.join(facts)}>"
