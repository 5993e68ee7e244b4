"""The files that `foveate demo` and the page offer."""

from pathlib import Path

SAMPLES = Path(__file__).parent
