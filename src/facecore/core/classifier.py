"""What every classifier shares: `score`, and what scikit-learn asks of one."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore.core.estimator import Estimator
from facecore.core.labels import as_labels, same
from facecore.core.validation import Array, as_weights


class Classifier(Estimator):
    def fit(self, X: Any, y: Any) -> Self:
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Measure the share of the samples that `predict` labels correctly.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Samples, as for `predict`.
        y : array of shape (n,)
            Their true labels.
        sample_weight : array of shape (n,), optional
            How much each sample counts.

        Returns
        -------
        float
            The accuracy, from 0 to 1.
        """
        predicted = self.predict(X)
        is_right = same(predicted, as_labels(y, len(predicted)))
        return float(np.average(is_right, weights=as_weights(sample_weight, len(predicted))))

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `score`.

        Parameters
        ----------
        **aliases
            `sample_weight=` True, False, or the name under which the weights are given.

        Returns
        -------
        self
            The model.
        """
        return self._request_metadata("score", aliases)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags
