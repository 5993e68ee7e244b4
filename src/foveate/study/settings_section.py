"""What every section of study.toml shares: forgiving keys and words, and no unknown key."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from foveate.core.phrases import suggestion


def as_word(value: Any) -> Any:
    """Words may be typed in any case, and in British or American spelling."""
    if not isinstance(value, str):
        return value
    word = value.strip().lower().replace("centered", "centred").replace("center", "centre")
    return word.replace("normalized", "normalised")


def _as_texts(value: Any) -> Any:
    """One may be typed without brackets, and an id without quotes."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(one) if isinstance(one, int) else one for one in values]


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Word = BeforeValidator(as_word)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, typed: Any) -> Any:
        return folded(typed, cls.model_fields) if isinstance(typed, dict) else typed


def folded(typed: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """Keys may be typed in any case, and with hyphens."""
    given = {key.lower().replace("-", "_"): value for key, value in typed.items()}
    if len(given) < len(typed):
        raise ValueError("a key is given twice, in different case. Keep one")
    for key in sorted(given.keys() - keys):
        raise ValueError(f"there is no key {key!r}. {suggestion(key, keys)}")
    return given
