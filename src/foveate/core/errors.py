"""Errors that a user can act on. The command line prints them without a traceback."""

from os import PathLike


class FoveateError(ValueError):
    """Something asked of foveate cannot be done; the message gives the cause and the way out.

    Examples
    --------
    >>> try:
    ...     fv.read("absent.jpg")
    ... except fv.FoveateError as error:
    ...     print(error)
    absent.jpg: there is no such file. Check the name and the folder.
    """


class InputError(FoveateError):
    """A file cannot be used."""

    def __init__(self, path: str | PathLike[str], reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class UsageError(FoveateError):
    """The call itself is wrong, whatever the files hold."""


def explain(error: Exception, about: str | PathLike[str] | None = None) -> str:
    """Any error as one sentence. The file that it is `about` is not named again."""
    if isinstance(error, InputError) and error.path == about:
        return error.reason
    if isinstance(error, FoveateError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there was not enough memory. Close other programs, or try --workers 1."
    if isinstance(error, OSError) and error.strerror:
        where = "its results cannot be written" if about else error.filename or "Writing failed"
        if isinstance(error, PermissionError):
            # Windows says so of a file that Excel has open.
            return (
                f"{error.filename or where}: {error.strerror.rstrip('.')}. If it is open in "
                "another program, such as Excel, close it. Otherwise check the permissions."
            )
        return f"{where}: {error.strerror}. Check the disk and the folder's permissions."
    return f"an unexpected fault ({type(error).__name__}: {error}). Please report it."
