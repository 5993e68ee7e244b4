"""Made-up web pages and documents. Nobody has looked at them, but their text is known.

They teach the readout to hold still on pages, and the probes to know pages, text and scripts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

import matplotlib
import numpy as np
from deep_views import FRAMINGS, encoded
from PIL import Image, ImageDraw, ImageFont, ImageOps, features

from foveate import Study
from foveate.core.grid import resample
from foveate.image.patches import network_pixels, patch_grid

BATCHES = (
    ("mixed", (1024, 576), 400),
    ("mixed", (900, 675), 120),
    ("mixed", (600, 860), 120),
    ("mixed", (720, 720), 120),
    ("landing", (1024, 580), 200),
    ("specimen", (960, 640), 420),
)
"""Style, size and count. A landing page is mostly one photograph. A specimen is text in Noto."""
NOTO = {
    "hebrew": ("SansHebrew", "SerifHebrew"),
    "arabic": ("SansArabic", "NaskhArabic", "KufiArabic"),
}
FONTS = ("DejaVuSans", "DejaVuSans-Bold")
LATIN_FONTS = ("DejaVuSerif", "DejaVuSerif-Bold", "DejaVuSansMono", "STIXGeneral", "STIXGeneralBol")
LATIN_FONTS += ("STIXGeneralItalic", "DejaVuSans-Oblique", "cmss10", "cmss10", "cmb10", *FONTS)
LETTERS = {
    "cyrillic": "ооооеееаааииннттссррввллккмдпуяыьгзбчйхжшюц",
    "hebrew": "ייייווווההההמממללללאאארררבבתתתששננעעדקחפסכגטצז",
    "arabic": "اااااااللللللييييممممووونننرررتتتببةةععددسسففهكقأحجشطصخ",
}
SCRIPTS = {"latin": 0.58, "cyrillic": 0.06, "hebrew": 0.16, "arabic": 0.2}
TEXT, UNKNOWN = 1, 2

Box = tuple[float, float, float, float]
Colour = tuple[int, ...]


@dataclass(frozen=True)
class Pages:
    """Pages of one size."""

    tokens: np.ndarray
    """(pages, passes, rows, columns, width)."""
    text: np.ndarray
    """(pages, rows, columns): the share of each patch that is text, or NaN on a pasted advert."""
    leftward: np.ndarray
    """(pages,): whether the script runs from right to left."""


def made_up_pages(photographs: Sequence[Study], adverts: Study, folder: Path) -> list[Pages]:
    if not features.check("raqm"):
        raise SystemExit("Pillow needs FriBiDi to set Arabic and Hebrew. Install libfribidi.")

    def picture(rng: np.random.Generator) -> tuple[Image.Image, bool]:
        study = adverts if rng.random() < 0.25 else photographs[rng.integers(len(photographs))]
        pixels = study.stimulus(study.names[rng.integers(len(study.names))]).pixels
        return Image.fromarray(pixels), study is adverts

    def batch(style: str, size: tuple[int, int], count: int) -> Pages:
        grid = patch_grid(size[0] / size[1], FRAMINGS[0].patches)
        text, leftward = np.zeros((count, *grid), np.float32), np.zeros(count, bool)

        def pixels(n: int) -> np.ndarray:
            page = Page(size, np.random.default_rng([*size, n]), picture, style)
            labels = np.asarray(page.labels)
            is_text, is_unknown = (resample(np.float32(labels == k), grid) for k in (TEXT, UNKNOWN))
            text[n], leftward[n] = np.where(is_unknown > 0.1, np.nan, is_text), page.leftward
            return network_pixels(np.asarray(page.image), grid)

        path = folder / "made-up-{}x{}.npy".format(*size)
        tokens = encoded(pixels, count, 1 if style == "specimen" else 3, path)
        if not (known := path.with_suffix(".npz")).exists():
            np.savez(known, text=text, leftward=leftward)
        return Pages(tokens, **np.load(known))

    return [batch(*each) for each in BATCHES]


class Page:
    """Laid out from the left, and mirrored piece by piece for a script that runs leftward."""

    def __init__(
        self,
        size: tuple[int, int],
        rng: np.random.Generator,
        picture: Callable[[np.random.Generator], tuple[Image.Image, bool]],
        style: str,
    ) -> None:
        self.rng, self.picture = rng, picture
        self.script = rng.choice(list(SCRIPTS), p=list(SCRIPTS.values()))
        self.leftward = self.script in ("hebrew", "arabic")
        self.fonts = rng.choice(LATIN_FONTS if self.script == "latin" else FONTS, 2)
        self.accent = tuple(rng.integers(0, 220, 3).tolist())
        self.alignment = 0.0
        paper = self._ground()
        self.image, self.labels = Image.new("RGB", size, paper), Image.new("L", size)
        self.draw, self.mark = ImageDraw.Draw(self.image), ImageDraw.Draw(self.labels)
        if style == "specimen":
            family = rng.choice(NOTO.get(self.script, ("Sans", "Serif")))
            self.fonts = [f"Noto{family}-{cut}" for cut in rng.choice(["Regular", "Bold"], 2)]
            if self.script == "latin" and rng.random() < 0.6:
                self.fonts = rng.choice(LATIN_FONTS, 2)
            # With any alignment and as little as a line, only the letters give the direction away.
            self.alignment = rng.choice([0, 0.5, 0.5, 1])
            self.type_px = 14 * 5 ** rng.random()
            left, top = rng.uniform(0.04, (0.2, 0.45)) * size
            box = left, top, size[0] - left, rng.uniform(top + 100, size[1])
            if rng.random() < 0.5:
                self._paragraph(box, self.type_px, paper, rng.integers(1, 3))
            else:
                self._article(box, paper)
        elif style == "landing":
            self.type_px = rng.uniform(8, 13)
            self._landing(*size, paper)
        elif rng.random() < 0.25:
            self.type_px = rng.uniform(12, 34)
            left, top = rng.uniform(0.04, 0.2, 2) * size
            self._article((left, top, size[0] - left, size[1] * rng.uniform(0.6, 1)), paper)
        else:
            self.type_px = rng.uniform(8, 15)
            self._site(*size, paper)

    def _site(self, width: int, height: int, paper: Colour) -> None:
        rng = self.rng
        left = width * rng.uniform(0.01, 0.16)
        right = width - left
        if rng.random() < 0.4:
            self._fill((0, 0, width, height), self._ground())
            if rng.random() < 0.3:
                self._photograph((0, 0, width, height))
            self._fill((left - 8, 0, right + 8, height), paper)
        top = self._bars(left, rng.integers(1, 4))
        self._split((left, top + 10, right, height + rng.uniform(0, 120)), paper)

    def _landing(self, width: int, height: int, paper: Colour) -> None:
        rng = self.rng
        left, bottom = width * rng.uniform(0.02, 0.2), height * rng.uniform(0.6, 1.1)
        top, inset = self._bars(left, rng.integers(1, 3)), left * rng.integers(2)
        self._photograph((inset, top, width - inset, bottom))
        x, y = rng.uniform(left, width / 2), top + (bottom - top) * rng.uniform(0.05, 0.5)
        if rng.random() < 0.3:
            self._fill((x - 12, y - 12, x + 400, y + 170), paper)
        y = self._paragraph((x, y, x + 390, bottom), rng.uniform(16, 40), paper, rng.integers(3))
        y = self._paragraph((x, y, x + 390, bottom), self.type_px, paper, rng.integers(4))
        self._button(x, y + 8)
        if bottom < height - 50:
            self._split((left, bottom + 12, width - left, height + 60), paper)

    def _bars(self, left: float, count: int) -> float:
        """A logo and menus. Returns where they end."""
        rng, width = self.rng, self.image.width
        right, top = width - left, 0.0
        for bar in range(count):
            tall = rng.uniform(20, 34) if bar else rng.uniform(30, 70)
            ground = self.accent if rng.random() < 0.35 else self._ground()
            inset = left * rng.integers(2)
            self._fill((inset, top, width - inset, top + tall), ground)
            x = left
            if not bar:
                x = self._line(x, top + tall * 0.2, x + 170, tall * 0.5, self._ink(ground, 0.7), 1)
                if rng.random() < 0.5:
                    field = (x + 40, top + tall / 2 - 10, x + 280, top + tall / 2 + 10)
                    self._fill(field, (255, 255, 255), (170, 170, 170))
                    x += 280
                x += rng.uniform(30, 200)
            ink, y = self._ink(ground), top + (tall - self.type_px) / 2
            while x < right - 80 and rng.random() < 0.93:
                x = self._line(x, y, x + 90, self.type_px, ink, 1) + 22
            top += tall
        return top

    def _button(self, x: float, y: float) -> None:
        self._fill((x, y, x + 112, y + 28), self.accent)
        self._line(x + 10, y + 6, x + 107, 13, self._ink(self.accent), 2)

    def _split(self, box: Box, ground: Colour) -> None:
        rng, (left, top, right, bottom) = self.rng, box
        width, height = right - left, bottom - top
        gap, share = rng.uniform(4, 14), rng.uniform(0.25, 0.75)
        if width * height < rng.lognormal(11, 0.8) or (width < 240 and height < 170):
            self._block(box, ground)
        elif width > 240 and (height < 170 or rng.random() < width / (width + height)):
            self._split((left, top, left + width * share - gap, bottom), ground)
            self._split((left + width * share + gap, top, right, bottom), ground)
        else:
            self._split((left, top, right, top + height * share - gap), ground)
            self._split((left, top + height * share + gap, right, bottom), ground)

    def _block(self, box: Box, ground: Colour) -> None:
        rng, (left, top, right, bottom) = self.rng, box
        if rng.random() < 0.35:
            ground = self.accent if rng.random() < 0.25 else self._ground()
            self._fill(box, ground, (200, 200, 200))
            left, top, right, bottom = left + 6, top + 6, right - 6, bottom - 6
        kind = rng.choice(
            ["picture", "article", "cards", "list", "banner", "none"],
            p=[0.18, 0.22, 0.22, 0.18, 0.15, 0.05],
        )
        if kind == "picture":
            self._photograph(box)
        elif kind == "article":
            self._article((left, top, right, bottom), ground)
        elif kind == "cards":
            count = max(1, round((right - left) / rng.uniform(90, 220)))
            step, y = (right - left) / count, top + (bottom - top) * rng.uniform(0.4, 0.75)
            for x in left + step * np.arange(count):
                self._photograph((x, top, x + step - 10, y))
                self._paragraph((x, y + 5, x + step - 10, bottom), self.type_px, ground, 3)
        elif kind == "list":
            thumb = rng.uniform(30, 70) * (right - left > 170 and rng.random() < 0.6)
            step = thumb + 10 if thumb else self.type_px * rng.uniform(1.5, 2.4)
            ink = self._ink(ground, 0.5)
            for y in np.arange(top, bottom - step, step):
                if thumb:
                    self._photograph((left, y, left + thumb, y + thumb))
                    self._paragraph((left + step, y, right, y + thumb), self.type_px, ground, 3)
                else:
                    self._line(left, y, right, self.type_px, ink, rng.integers(1, 7))
        elif kind == "banner":
            if rng.random() < 0.5:
                self._photograph(box)
            type_px = min(rng.uniform(18, 48), (right - left) / 6)
            y = self._paragraph((left + 8, top + 10, right, bottom), type_px, ground, 2) + 8
            if y + 28 < bottom and right - left > 130:
                self._button(left + 8, y)

    def _article(self, box: Box, ground: Colour) -> None:
        left, y, right, bottom = box
        while y < bottom:
            if self.rng.random() < 0.6:
                type_px = self.type_px * self.rng.uniform(1.2, 2.2)
                y = self._paragraph((left, y, right, bottom), type_px, ground, 1) + 4
            lines = self.rng.integers(1, 8)
            y = self._paragraph((left, y, right, bottom), self.type_px, ground, lines)
            y += self.type_px * self.rng.uniform(0.6, 3)

    def _paragraph(self, box: Box, type_px: float, ground: Colour, lines: int) -> float:
        """Returns where it ends."""
        left, y, right, bottom = box
        ink, leading = self._ink(ground, 0.25), self.rng.uniform(1.25, 1.7)
        for line in range(lines):
            if y + type_px < bottom:
                words = 40 if line < lines - 1 else self.rng.integers(2, 9)
                self._line(left, y, right, type_px, ink, words)
                y += type_px * leading
        return y

    def _line(
        self, left: float, y: float, right: float, type_px: float, ink: Colour, words: int
    ) -> float:
        """Returns where it ends."""
        font = _font(self.fonts[int(type_px > self.type_px)], round(type_px))
        chosen, length = [], 0.0
        case = str.upper if self.rng.random() < 0.1 else str
        for word in (case(self._word()) for _ in range(words)):
            if length + (more := font.getlength(word + " ")) > right - left:
                break
            chosen.append(word)
            length += more
        if chosen:
            left += self.alignment * (right - left - length)
            box = self._placed((left, y, left + length, y + 1.2 * type_px))
            self.draw.text(box[:2], " ".join(chosen), ink, font)
            self.mark.rectangle(box, TEXT)
        return left + length

    def _word(self) -> str:
        if self.script == "latin":
            return _english()[self.rng.integers(len(_english()))]
        return "".join(self.rng.choice(list(LETTERS[self.script]), self.rng.integers(2, 8)))

    def _photograph(self, box: Box) -> None:
        left, top, right, bottom = placed = self._placed(box)
        picture, is_advert = self.picture(self.rng)
        size = max(1, right - left), max(1, bottom - top)
        self.image.paste(ImageOps.fit(picture, size, Image.Resampling.BILINEAR), (left, top))
        self.mark.rectangle(placed, UNKNOWN * is_advert)

    def _fill(self, box: Box, colour: Colour, outline: Colour | None = None) -> None:
        self.draw.rounded_rectangle(self._placed(box), self.rng.choice([0, 0, 5]), colour, outline)
        self.mark.rectangle(self._placed(box), 0)

    def _placed(self, box: Box) -> tuple[int, int, int, int]:
        left, top, right, bottom = map(round, box)
        right, bottom = max(left, right), max(top, bottom)
        if self.leftward:
            left, right = self.image.width - right, self.image.width - left
        return left, top, right, bottom

    def _ground(self) -> Colour:
        low, high = ((255, 255), (215, 250), (0, 60), (0, 255))[
            self.rng.choice(4, p=[0.5, 0.28, 0.14, 0.08])
        ]
        tint = self.rng.integers(low, high + 1, 3)
        return tuple((tint if self.rng.random() < 0.5 else tint[[0, 0, 0]]).tolist())

    def _ink(self, ground: Colour, coloured: float = 0) -> Colour:
        if self.rng.random() < coloured and abs(np.mean(ground) - np.mean(self.accent)) > 60:
            return self.accent
        grey = int(self.rng.integers(90))
        return (grey if np.mean(ground) > 128 else 255 - grey // 2,) * 3


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    bundled = Path(matplotlib.get_data_path(), f"fonts/ttf/{name}.ttf")
    return ImageFont.truetype(bundled if bundled.exists() else bundled.name, size)


@cache
def _english() -> list[str]:
    return [word for word in " ".join(topics.values()).split() if word.isalpha() and word.isascii()]
