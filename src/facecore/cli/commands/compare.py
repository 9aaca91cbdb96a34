"""facecore compare"""

import click

import facecore as fc
from facecore.cli.options import detector_option, style_options
from facecore.cli.output import print_json, print_rows


@click.command()
@click.argument("first", metavar="PHOTO")
@click.argument("second", metavar="PHOTO")
@click.option(
    "--false-accept-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.01,
    metavar="SHARE",
    help="The share of pairs of strangers that may be called the same.",
)
@detector_option
@style_options
def compare(
    first: str, second: str, false_accept_rate: float, detector: str | None, style: str | None
) -> None:
    """Say whether two photos show one person. No model is needed.

    The main face of each photo is compared. The answer "different" is the cautious one: it is also
    given for most pairs of unrelated snapshots of one person. Either answer has exit status 0.

    \b
    Examples:
      facecore compare passport.jpg visitor.jpg
      facecore compare a.jpg b.jpg --false-accept-rate 0.1 --json
    """
    result = fc.compare(first, second, false_accept_rate, detector=detector or True)
    if style == "json":
        print_json(result._asdict())
    else:
        answer = {"answer": "same" if result.same else "different"}
        row = answer | {"distance": result.distance, "threshold": result.threshold}
        print_rows([row], style, {"distance": ".4f", "threshold": ".4f"})
