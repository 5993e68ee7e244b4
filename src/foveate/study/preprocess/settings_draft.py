"""A study.toml in the making. Each line says how it is known."""

import json
import tomllib
from dataclasses import dataclass, field
from typing import Literal

from foveate.core.display import PLACEMENTS
from foveate.study.settings import FORMAT_VERSION, Settings

Status = Literal["read", "assumed", "needed", "optional"]
HOW_SHOWN = f"how the pictures were shown: {PLACEMENTS}; centred is pixel for pixel"
_SECTIONS = (
    "", "display", "stimuli", "fixations", "columns", "recordings", "recordings.columns", "exclude",
    "checks", "protocol",
)  # fmt: skip
_LEGEND = """\
# Each line is marked:
#   read      stated by your files
#   assumed   foveate's choice; check it
#   NEEDED    fill it in, and remove the # before it
#   optional  remove the # before it to use it
"""


@dataclass(frozen=True)
class Line:
    section: str
    status: Status
    why: str
    values: dict[str, object]

    def __str__(self) -> str:
        # A comment may quote file names, which must not end it.
        why = "".join(letter if letter.isprintable() else "?" for letter in self.why)
        status = self.status.upper() if self.status == "needed" else self.status
        off = "# " if self.status in ("needed", "optional") else ""
        keys = (f"{off}{key} = {as_toml(value)}" for key, value in self.values.items())
        return "\n".join([f"# {status}: {why}" if why else f"# {status}", *keys])


@dataclass
class SettingsDraft:
    title: str
    lines: list[Line] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)

    def add(self, section: str, status: Status, why: str, /, **values: object) -> None:
        self.lines.append(Line(section, status, why, values))

    def marked(self, status: Status) -> list[str]:
        return [line.why for line in self.lines if line.status == status]

    @property
    def text(self) -> str:
        parts = [f"{_LEGEND}\nformat_version = {FORMAT_VERSION}\ntitle = {as_toml(self.title)}"]
        for section in _SECTIONS:
            if lines := [str(line) for line in self.lines if line.section == section]:
                parts.append("\n".join([f"[{section}]", *lines] if section else lines))
        return "\n\n".join(parts) + "\n"

    @property
    def settings(self) -> Settings:
        return Settings.model_validate(tomllib.loads(self.text))


def as_toml(value: object) -> str:
    """For text, numbers and lists of them, JSON is TOML."""
    if isinstance(value, dict):
        pairs = (f"{as_toml(key)} = {as_toml(each)}" for key, each in value.items())
        return f"{{ {', '.join(pairs)} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
