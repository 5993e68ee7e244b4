"""The release, for caches and reports."""

__version__ = "0.4.0"
