"""A study: stimuli, and the fixations that people made on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from foveate.core.arrays import Floats
from foveate.core.display import Box, Viewing
from foveate.core.errors import InputError, UsageError
from foveate.core.grid import Shape, degree_grid
from foveate.core.image import Image
from foveate.core.scanpath import Scanpath
from foveate.core.viewers import LABELS, Label
from foveate.io.folders import Names
from foveate.io.image import read_image, read_size
from foveate.metrics.distribution import fixation_density
from foveate.study.areas import FILE as AREAS_FILE
from foveate.study.areas import Areas, read_areas
from foveate.study.fixation_table import SCANPATH, read_fixations, with_stated_labels
from foveate.study.meshes.views import SavedViews
from foveate.study.settings import ExcludeSettings, FixationSettings, Settings, read_settings
from foveate.study.stimuli import Shown, read_conditions, stimulus_files

if TYPE_CHECKING:
    from foveate.study.recorded.recorded import Recorded

EXCLUDED = "its trial or viewer is excluded"
NO_STIMULUS = "its stimulus is missing or cannot be read"
NO_POSITION = "it has no position"
OFF_STIMULUS = "it lies off the stimulus"
BEFORE_ONSET = "it began before the stimulus appeared"
# Normalised coordinates read as pixels would all lie within this distance of the corner.
_NORMALISED_REACH = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    folder: Path
    settings: Settings
    shown: Mapping[str, Shown]
    fixations: pl.DataFrame
    """Every fixation, in stimulus pixels. `dropped` says why one is not a target, or is null."""
    conditions: pl.DataFrame
    """`stimulus`, and a column for each condition in stimuli.csv."""
    failures: tuple[InputError, ...]
    """Stimuli that were looked at, and recordings, that cannot be used."""
    views: SavedViews
    areas: Areas
    """The areas of interest in areas.csv."""
    recorded: "Recorded | None" = None
    """The trials, their quality and what was left out, where fixations came from recordings."""

    @classmethod
    def open(cls, folder: str | PathLike[str], *, workers: int | None = None) -> "Study":
        """Read and check a study's folder. Nothing is written to it."""
        folder = study_folder(folder)
        return cls.from_settings(folder, read_settings(folder / "study.toml"), workers=workers)

    @classmethod
    def from_settings(
        cls, folder: Path, settings: Settings, *, workers: int | None = None
    ) -> "Study":
        """`open`, with these settings in place of the folder's study.toml."""
        files = stimulus_files(folder / settings.stimuli.folder)
        conditions, boxes = read_conditions(folder / "stimuli.csv", Names(files))
        if uses_recordings(folder, settings):
            from foveate.study.recorded.recordings import find_recordings, read_recordings

            source, paths = find_recordings(folder, settings.recordings)
            recorded = read_recordings(source, paths, settings, files, boxes, workers=workers)
            recorded.require_fixations(folder)
            known = {"display": recorded.display, "viewers": recorded.viewers}
            settings = settings.model_copy(update=known | {"fixations": FixationSettings()})
            shown, failures = recorded.shown, list(recorded.failures)
            fixations = recorded.fixations.drop("coordinates").sort(*SCANPATH, "index")
            advice = "Check the screen and the placement in study.toml."
        else:
            source, recorded = folder / settings.fixations.file, None
            fixations = read_fixations(source, settings, Names(files))
            typed, settings = settings, with_stated_labels(source, fixations, settings)
            if "coordinates" not in fixations:
                _require_applicable(settings.exclude, fixations["subject"], folder / "study.toml")
            is_excluded = pl.col("subject").is_in(settings.exclude.subjects)
            fixations = fixations.with_columns(is_excluded=is_excluded)
            shown, failures = _show(folder, settings, fixations["stimulus"], files, boxes)
            is_found = "coordinates" in fixations and not typed.fixations.coordinates
            if is_found and typed.stimuli.start and typed.display.screen_px:
                # A table found in recordings leaves the cross in the screen's pixels.
                raw = typed.model_copy(update={"fixations": FixationSettings(coordinates="screen")})
                on_screen = _show(folder, raw, fixations["stimulus"], files, boxes)[0]
                shown = {n: replace(s, viewing=on_screen[n].viewing) for n, s in shown.items()}
            advice = "Check coordinates, origin and units under [fixations] in study.toml."
        placed = _place(fixations, shown, settings)
        _require_plausible(placed, source, advice)
        views, areas = SavedViews.open(folder), read_areas(folder / AREAS_FILE, files)
        return cls(
            folder, settings, shown, placed, conditions, tuple(failures), views, areas, recorded
        )

    @property
    def label(self) -> Label:
        """What to call the viewers, and what to warn of."""
        return LABELS[self.settings.viewers]

    @cached_property
    def names(self) -> list[str]:
        """The stimuli that have a fixation to score."""
        return self.targets["stimulus"].unique(maintain_order=True).to_list()

    @cached_property
    def targets(self) -> pl.DataFrame:
        """The fixations that are scored, in the order of `names` and `scanpaths`."""
        return self.fixations.filter(pl.col("dropped").is_null()).drop("dropped")

    @property
    def title(self) -> str:
        return self.settings.title or self.folder.resolve().name

    def stimulus(self, name: str) -> Image:
        """The picture with its viewing: a View, where it is a rendered mesh."""
        shown = self.shown[name]
        image = self.views.restore(name, read_image(shown.path)).with_viewing(shown.viewing)
        image.name = name
        return image

    def viewing(self, name: str) -> Viewing:
        return self.shown[name].viewing

    def shape(self, name: str) -> Shape:
        return self.shown[name].size[::-1]

    def scanpaths(self, name: str) -> list[Scanpath]:
        return self._scanpaths[name]

    def heat_map(self, name: str, sigma_deg: float = 1.0) -> Floats:
        """All viewers' scored fixations, blurred: a grid over the stimulus that sums to 1."""
        points = np.vstack([path.targets for path in self.scanpaths(name)])
        shape, viewing = self.shape(name), self.viewing(name)
        grid = degree_grid(shape, viewing.px_per_deg)
        return fixation_density(points, sigma_deg, grid, shape, viewing)

    def subset(self, stimuli: Iterable[str]) -> "Study":
        """The same study with only these stimuli."""
        kept = list(stimuli)
        if unknown := set(kept) - self.shown.keys():
            raise UsageError(f"The study has no stimulus {min(unknown)!r}.")
        fixations = self.fixations.filter(pl.col("stimulus").is_in(kept))
        if fixations["dropped"].null_count() == 0:
            raise UsageError("A subset needs a stimulus with a fixation on it.")
        return replace(self, fixations=fixations, failures=())

    def from_index(self, first: int) -> "Study":
        """The same study, with fixations numbered below `first` as history only."""
        too_early = pl.when(pl.col("index") < first).then(pl.lit(f"its index is below {first}"))
        fixations = self.fixations.with_columns(pl.col("dropped").fill_null(too_early))
        if fixations["dropped"].null_count() == 0:
            raise UsageError(f"No fixation has an index of {first} or more.")
        return replace(self, fixations=fixations)

    @cached_property
    def _scanpaths(self) -> dict[str, list[Scanpath]]:
        known = self.fixations.filter(
            ~pl.col("dropped").is_in([NO_STIMULUS, NO_POSITION, EXCLUDED]).fill_null(False)
        )
        columns = (
            np.ascontiguousarray(known.select("x", "y").to_numpy()),
            known["duration_ms"].to_numpy(),
            known["index"].to_numpy(),
            known["dropped"].is_null().to_numpy(),
        )
        paths: dict[str, list[Scanpath]] = {}
        first = 0
        for name, subject, _, count in known.group_by(SCANPATH, maintain_order=True).len().rows():
            path = Scanpath(subject, *(column[first : first + count] for column in columns))
            paths.setdefault(name, []).append(path)
            first += count
        return paths

    def __repr__(self) -> str:
        viewers = self.targets["subject"].n_unique()
        return (
            f"<Study {self.title}: {len(self.names)} stimuli, {viewers} "
            f"{self.label.noun}s, {len(self.targets)} fixations>"
        )


def study_folder(path: str | PathLike[str]) -> Path:
    folder = Path(path)
    folder = folder.parent if folder.name == "study.toml" else folder
    if not folder.is_dir():
        raise InputError(
            folder,
            "a study is a folder with stimuli/, study.toml and fixations.csv or recordings/.",
        )
    return folder


def uses_recordings(folder: Path, settings: Settings) -> bool:
    """What study.toml names comes first; then a table of fixations; then recordings/."""
    if "file" in settings.fixations.model_fields_set:
        return False
    if settings.recordings.folder or settings.recordings.files:
        return True
    return (folder / "recordings").is_dir() and not (folder / settings.fixations.file).exists()


def _require_applicable(rules: ExcludeSettings, subjects: pl.Series, source: Path) -> None:
    """A rule that cannot act on a table must not look as if it had."""
    if limits := rules.model_fields_set - {"subjects"}:
        raise InputError(
            source,
            f"[exclude] {min(limits)} needs recordings, not a table of fixations. Remove it.",
        )
    if absent := set(rules.subjects) - set(subjects.unique()):
        raise InputError(
            source, f"[exclude] names {min(absent)!r}, who is not in the table. Check the spelling."
        )


def _show(
    folder: Path,
    settings: Settings,
    looked_at: pl.Series,
    files: Mapping[str, Path],
    boxes: Mapping[str, Box],
) -> tuple[dict[str, Shown], list[InputError]]:
    shown, failures, source = {}, [], folder / "study.toml"
    for name in looked_at.unique(maintain_order=True):
        try:
            if name not in files:
                raise InputError(
                    folder / settings.stimuli.folder / name,
                    f"{Path(settings.fixations.file).name} names this picture, which is not there.",
                )
            size = read_size(files[name])
        except InputError as error:
            failures.append(error)
        else:
            shown[name] = Shown.place(files[name], size, boxes.get(name), settings, source)
    if not shown:
        raise failures[0]
    return shown, failures


def _place(fixations: pl.DataFrame, shown: Mapping[str, Shown], settings: Settings) -> pl.DataFrame:
    """Move fixations into their stimulus's pixels, and mark those that are not targets."""
    x, y = (fixations[axis].to_numpy(writable=True) for axis in "xy")
    inside = np.zeros(len(x), bool)
    first = 0
    for name, count in fixations.group_by("stimulus", maintain_order=True).len().rows():
        rows = slice(first, first := first + count)
        if name in shown:
            x[rows], y[rows] = shown[name].to_stimulus(x[rows], y[rows], settings)
            width, height = shown[name].size
            inside[rows] = (x[rows] >= 0) & (x[rows] < width) & (y[rows] >= 0) & (y[rows] < height)
    dropped = (
        pl.when(~pl.col("stimulus").is_in(list(shown)))
        .then(pl.lit(NO_STIMULUS))
        .when("is_excluded")
        .then(pl.lit(EXCLUDED))
        .when(pl.col("x").is_null() | pl.col("y").is_null())
        .then(pl.lit(NO_POSITION))
        .when((pl.col("start_ms") < 0) | (pl.col("index") < 0))
        .then(pl.lit(BEFORE_ONSET))
        .when(pl.Series(~inside))
        .then(pl.lit(OFF_STIMULUS))
    )
    moved = {"x": pl.Series(x, nan_to_null=True), "y": pl.Series(y, nan_to_null=True)}
    return fixations.with_columns(**moved, dropped=dropped).drop("is_excluded")


def _require_plausible(fixations: pl.DataFrame, source: Path, advice: str) -> None:
    """Refuse coordinates that cannot be what the settings say, rather than score them."""
    targets = fixations.filter(pl.col("dropped").is_null())
    off = (fixations["dropped"] == OFF_STIMULUS).sum()
    reach = np.abs(targets.select("x", "y").to_numpy()).max(initial=0)
    if len(targets) >= 10 and reach < _NORMALISED_REACH:
        raise InputError(
            source, f"x and y look like fractions of the picture, not pixels. {advice}"
        )
    if not len(targets) or (off > 2 * len(targets) and off >= 10):
        raise InputError(
            source, f"only {len(targets)} of {len(fixations)} fixations are on a stimulus. {advice}"
        )
