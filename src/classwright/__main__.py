"""`python -m classwright`."""

from classwright.cli.main import script

script()
