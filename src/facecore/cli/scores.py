"""Evaluations as rows."""

from typing import Any

import facecore as fc

SCORE_FORMATS = dict.fromkeys(
    ("accuracy", "low_95", "high_95", "eer", "open_set", "strangers_named"), ".2%"
) | {"seconds": ".2f"}


def score_row(result: fc.Evaluation) -> dict[str, Any]:
    low, high = result.interval
    return {
        "right": int(result.correct.sum()),
        "probes": len(result.labels),
        "accuracy": result.accuracy,
        "low_95": low,
        "high_95": high,
        "eer": result.eer,
        "open_set": result.open_set and result.open_set.identification_rate,
        "strangers_named": result.open_set and result.open_set.false_accept_rate,
    }


def answer_rows(method: str, result: fc.Evaluation, paths: list[str]) -> list[dict[str, Any]]:
    """What each probe was taken for. `rank` is the place of the right person."""
    columns = {
        "person": result.labels.tolist(),
        "answer": result.predictions.tolist(),
        "right": result.correct.tolist(),
        "distance": result.distances.tolist(),
        "rank": [rank or None for rank in result.ranks.tolist()],
    }
    return [
        {"method": method, "image": paths[index]} | dict(zip(columns, values, strict=True))
        for index, *values in zip(result.indices, *columns.values(), strict=True)
    ]
