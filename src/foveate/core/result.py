"""What every result offers: tidy tables, a view in a notebook, and a way to save it."""

import html
from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from foveate.core.errors import UsageError
from foveate.core.phrases import suggestion

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def to_pandas(frame: "pl.DataFrame") -> "pd.DataFrame":
    """Any of foveate's tables as a pandas frame. Unlike polars' own method, it needs no pyarrow.

    Examples
    --------
    >>> import polars as pl
    >>> fv.to_pandas(pl.DataFrame({"nss": [1.5, None]}))["nss"].tolist()
    [1.5, nan]
    """
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame})


class Result(ABC):
    TABLES: ClassVar[tuple[str, ...]]
    """The attributes that are polars frames, the main one first."""

    @abstractmethod
    def save(self, folder: str | PathLike[str]) -> Path:
        """Write what the command writes, and return the file to open first."""

    def to_pandas(self, table: str | None = None) -> "pd.DataFrame":
        """A table, named as its attribute is, as a pandas frame; by default the main one."""
        if table not in (None, *self.TABLES):
            raise UsageError(f"There is no table {table!r}. {suggestion(str(table), self.TABLES)}")
        return to_pandas(getattr(self, table or self.TABLES[0]))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{html.escape(line)}</p>" for line in str(self).splitlines())
        return f"{lines}{getattr(self, self.TABLES[0])._repr_html_()}"

    @abstractmethod
    def __str__(self) -> str:
        """The outcome, in sentences."""
