"""Runs a few lines in a Python process of their own."""

import os
import subprocess
import sys
import textwrap

PRELUDE = """
import os, signal, sys, threading, time, warnings
import numpy as np
import facecore as fc
warnings.simplefilter("ignore")
random = np.random.default_rng(0)
"""


def run(script, first="", **environment):
    """What `script` prints. `first` runs before any import."""
    command = [sys.executable, "-c", first + PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=500
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
