"""`python -m classwright`."""

import sys

from classwright.cli.main import main

sys.exit(main())
