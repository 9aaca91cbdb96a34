"""The vote of a probe's nearest templates. Each array has a row a probe, the nearest first."""

import numpy as np

from facecore.core.validation import Array


def weights_by_distance(distances: Array) -> Array:
    """1 / distance, relative to the nearest, so that templates at 0 take the whole vote."""
    return np.divide(distances[:, :1], distances, np.ones(distances.shape), where=distances > 0)


def winners(codes: Array, weights: Array, class_count: int, *, nearest_wins_ties: bool) -> Array:
    """The class with the most weight; in a tie, the lowest code or that of the nearest voter."""
    probes = np.arange(len(codes))
    # Each voter gets its class's total, so that no probe needs a tally for every class.
    tally = np.unique(probes[:, None] * class_count + codes, return_inverse=True)[1]
    totals = np.bincount(tally.ravel(), weights.ravel())[tally]
    if nearest_wins_ties:
        return codes[probes, totals.argmax(axis=1)]
    is_leader = totals == totals.max(axis=1, keepdims=True)
    return np.where(is_leader, codes, class_count).min(axis=1)


def shares(codes: Array, weights: Array, class_count: int) -> Array:
    """Each class's share of each probe's vote."""
    votes = np.zeros((len(codes), class_count))
    np.add.at(votes, (np.arange(len(codes))[:, None], codes), weights)
    return votes / weights.sum(axis=1, keepdims=True)
