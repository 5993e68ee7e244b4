"""The release, for caches and reports."""

__version__ = "0.3.0"
