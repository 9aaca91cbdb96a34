"""`python -m facecore`."""

import sys

from facecore.cli import main

sys.exit(main())
