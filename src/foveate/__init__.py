"""Predict where people look on images and 3D meshes, and check it against eye tracking."""

import lazy_loader

from foveate.core.version import __version__ as __version__

# So that `import foveate` and `--help` need no numeric library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
