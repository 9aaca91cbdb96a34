"""facecore info"""

from collections import Counter
from pathlib import Path

import click

from facecore.cli.models import holdings, load_recognizer, takes_any_size
from facecore.cli.options import model_argument, style_options
from facecore.cli.output import print_json, print_rows, say


@click.command()
@model_argument
@style_options
def info(model_path: Path, style: str | None) -> None:
    """Show a model's steps, threshold and people.

    \b
    Example:
      facecore info people.npz
    """
    model = load_recognizer(model_path)
    counts = Counter(model.labels_.tolist())
    people = [{"person": label, "images": count} for label, count in counts.items()]
    steps = list(map(repr, model.steps_))
    rate = model.false_accept_rate if model.threshold is None else None
    size = None if takes_any_size(model) else model.input_shape_
    if style == "json":
        print_json(
            {
                "steps": steps,
                "size": size,
                "crop": model.crop_,
                "detect": model.detect_,
                "dimensions": model.gallery_.n_features_in_,
                "metric": model.gallery_.metric_,
                "threshold": model.threshold_,
                "false_accept_rate": rate,
                "people": people,
            }
        )
        return
    if style is None:
        origin = "fixed" if rate is None else f"for a false accept rate of {100 * rate:g}%"
        say(f"steps      {', '.join(steps)}")
        say(f"size       {'x'.join(map(str, size or ['any']))}")
        say(f"crop       {','.join(map(str, model.crop_ or ['none']))}")
        say(f"detect     {model.detect_ or 'no'}")
        say(f"templates  {holdings(model)}, {model.gallery_.n_features_in_} values each")
        say(f"threshold  {model.threshold_:.5g} ({model.gallery_.metric_}), {origin}")
        say()
    print_rows(people, style)
