"""The group of commands, and how it ends."""

import io
import sys
import warnings
from collections.abc import Sequence

import click

from facecore.cli.commands.compare import compare
from facecore.cli.commands.enroll import enroll
from facecore.cli.commands.evaluate import evaluate
from facecore.cli.commands.identify import identify
from facecore.cli.commands.info import info
from facecore.cli.commands.plot import plot
from facecore.cli.commands.remove import remove
from facecore.cli.commands.search import search
from facecore.cli.commands.train import train
from facecore.cli.demo.command import demo
from facecore.cli.messages import USER_ERRORS, describe, report_error, report_warning

_INTERRUPTED = 130  # as shells report SIGINT


@click.group(
    commands=[train, identify, compare, enroll, remove, info, evaluate, search, plot, demo],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="facecore", message="%(prog)s %(version)s")
def facecore() -> None:
    """Recognise faces with Eigenfaces, Fisherfaces, an SVM or a more accurate default.

    \b
    Examples:
      facecore demo
      facecore train people/ -o people.npz
      facecore identify people.npz photo.jpg
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. click itself ends quietly on a closed pipe."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the console lacks must stop nothing
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: report_warning(describe(message))
        try:
            return facecore.main(arguments, "facecore", standalone_mode=False) or 0
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return error.exit_code
        except click.UsageError as error:
            command = error.ctx.command_path if error.ctx else "facecore"
            report_error(f"{error.format_message()} See '{command} --help'.")
            return error.exit_code
        except click.Abort:
            report_error("Interrupted.")
            return _INTERRUPTED
        except USER_ERRORS as error:
            report_error(describe(error))
            return 1
