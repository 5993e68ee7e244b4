"""Names that carry more than their text, through code that needs only the text."""

from collections.abc import Iterable

from foveate.core import phrases


class Unread(str):
    """An entry of `Mesh.unread`."""

    __slots__ = ("words",)
    words: str


def unread(found: dict[str, str]) -> list[Unread]:
    """From names and the words that describe them. Those without words are left out."""
    names = [Unread(name) for name, words in found.items() if words]
    for name in names:
        name.words = found[name]
    return names


def counted(count: int, noun: str) -> str:
    """Empty for none."""
    return phrases.count(count, noun) if count else ""


def listed(words: Iterable[str], start: str = "") -> str:
    """Empty for none."""
    found = sorted(set(words))
    return start + phrases.listed(found, 6) if found else ""


class ObjGroup(str):
    """An entry of `Mesh.groups`: the faces of an OBJ file that share `o`, `g` and `s`."""

    __slots__ = ("statements",)
    statements: tuple[str, str, str]


def obj_group(o: str, g: str, s: str) -> ObjGroup:
    group = ObjGroup("/".join(filter(None, (o, g))))
    group.statements = o, g, s
    return group


def obj_statements(groups: Iterable[str]) -> list[tuple[str, str, str]]:
    """Each group's object, group and smoothing. Any that is not from OBJ is an object."""
    return [g.statements if isinstance(g, ObjGroup) else (g, "", "") for g in groups]


def is_smooth(s: str) -> bool:
    return s.lower() not in ("", "0", "off", "null")


def distinct(names: Iterable[str], default: str) -> list[str]:
    """Names that differ, and that each fit on a line of OBJ."""
    taken: dict[str, None] = {}
    for number, given in enumerate(names):
        name = " ".join(given.split()).rstrip("\\#").replace(" # ", " #") or f"{default}{number}"
        while name in taken:
            name += f".{number}"
        taken[name] = None
    return list(taken)
