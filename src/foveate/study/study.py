"""A study: stimuli, and the fixations that people made on them."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foveate.core.arrays import Floats
from foveate.core.display import Box, Display, Placement, ViewingGeometry
from foveate.core.errors import InputError, UsageError
from foveate.core.grid import Shape, degree_grid
from foveate.core.image import Image
from foveate.core.phrases import count, suggestion
from foveate.core.scanpath import Scanpath
from foveate.core.training_set import TrainingSet, fingerprint
from foveate.core.viewer_kinds import LABELS, ViewerKind, ViewerLabel
from foveate.io.image import read_size
from foveate.io.name_matching import Names
from foveate.io.table import DataFrame
from foveate.metrics.distribution import fixation_density
from foveate.runtime.threads import in_threads
from foveate.study.areas import FILE as AREAS_FILE
from foveate.study.areas import Areas, read_areas, require_on_stimuli
from foveate.study.data_frames import FOLDER, Frames, Pictures, given_pictures, given_settings
from foveate.study.fixation_table import read_fixations, with_stated_labels
from foveate.study.gaze_checks import checked
from foveate.study.placement import NOT_HISTORY, place_fixations
from foveate.study.preprocess.source_digest import COLUMN as DIGEST
from foveate.study.preprocess.source_digest import require_current, source_digest
from foveate.study.saved_views import CAMERAS, SavedViews
from foveate.study.settings import FixationSettings, Settings, read_settings
from foveate.study.stimuli import CONDITIONS_FILE, PlacedStimulus, read_conditions, stimulus_files
from foveate.study.subset import Levels, condition_columns, select_fixations
from foveate.study.tables import SCANPATH
from foveate.study.unused_settings import require_fit_for_recordings, require_fit_for_table

if TYPE_CHECKING:
    from foveate.study.preprocess.recording_set import RecordingSet

_TABLE_ADVICE = (
    "If x and y count from the screen, give its size under [display], the placement under "
    '[stimuli] and coordinates = "screen" under [fixations] in study.toml. Check origin and units '
    "there too."
)
_MOST_SUGGESTIONS = 10
_RECORDING_ADVICE = "Check the screen under [display] and the placement in study.toml."


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Stimuli, and the fixations that viewers made on them.

    Make one with `open` or `from_frames`.

    Examples
    --------
    >>> import polars as pl
    >>> gaze = pl.DataFrame({"stimulus": "a", "subject": [1, 2], "x": [90, 120], "y": [60, 80]})
    >>> study = fv.Study.from_frames(gaze, {"a": np.zeros((150, 200))}, px_per_deg=10)
    >>> study.names, study.stimulus("a"), study.scanpaths("a")[0].points
    (['a'], <Image 200×150>, array([[90., 60.]]))
    """

    folder: Path
    """A name that leads nowhere, if the study came from data frames."""
    settings: Settings
    shown: Mapping[str, PlacedStimulus]
    fixations: pl.DataFrame
    """Every fixation, in stimulus pixels. `dropped` says why one is not a target, or is null."""
    conditions: pl.DataFrame
    """`stimulus`, and a column for each condition in stimuli.csv."""
    failures: tuple[InputError, ...]
    """Stimuli that were looked at, and recordings, that cannot be used."""
    views: SavedViews
    areas: Areas
    """The areas of interest in areas.csv."""
    placement: Placement | None
    """The one that all stimuli had, if that is known."""
    recorded: "RecordingSet | None" = None
    """The trials, their quality and what was left out, where fixations came from recordings."""
    selection: tuple[str, ...] = ()
    """In words, how `subset` chose its viewers and conditions."""

    @classmethod
    def open(cls, folder: str | PathLike[str], *, workers: int | None = None) -> "Study":
        """Read and check a study's folder. Nothing is written to it.

        Parameters
        ----------
        folder
            It holds stimuli/, and fixations.csv or recordings/. study.toml is optional.
        workers
            How many recordings are read at once; by default one for each core.

        Returns
        -------
        Study
        """
        folder = study_folder(folder)
        return cls.from_settings(folder, read_settings(folder / "study.toml"), workers=workers)

    @classmethod
    def from_frames(
        cls,
        fixations: DataFrame,
        stimuli: Pictures,
        *,
        px_per_deg: float | None = None,
        display: Display | None = None,
        conditions: DataFrame | None = None,
        areas: DataFrame | None = None,
        viewers: ViewerKind | None = None,
        title: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> "Study":
        """Make a study from polars or pandas frames, which are checked as a folder's tables are.

        Parameters
        ----------
        fixations
            A row per fixation, with the columns of fixations.csv: `stimulus`, `subject`, and `x`
            and `y` in pixels from the stimulus's top left. `index`, `duration_ms`, `start_ms` and
            `trial` are optional, and any other column is a condition.
        stimuli
            From each name to an `Image`, an array or a path; or a folder of pictures.
        px_per_deg, display
            Stimulus pixels in one degree, or the screen. With neither, a desktop is assumed.
        conditions
            A row per stimulus, as in stimuli.csv.
        areas
            A row per area of interest, as in areas.csv.
        viewers
            "people" (the default), "simulated" or "mouse". Figures and tables name the last two.
        title
            For reports.
        settings
            Anything else that study.toml could say, such as `{"fixations": {"origin": "centre"}}`.

        Returns
        -------
        Study

        Examples
        --------
        >>> import polars as pl
        >>> from foveate.samples import SAMPLES
        >>> gaze = pl.DataFrame({"image": "cat", "subject": [1, 2], "x": [170, 310], "y": 120})
        >>> fv.Study.from_frames(gaze, SAMPLES, px_per_deg=24, viewers="simulated", title="Cats")
        <Study Cats: 1 stimulus, 2 simulated viewers, 2 fixations>
        """
        frames = Frames(fixations, conditions, areas, *given_pictures(stimuli))
        try:
            chosen = given_settings(
                frames, settings or {}, px_per_deg, display, viewers=viewers, title=title
            )
            study = cls.from_settings(FOLDER, chosen, frames=frames)
        except InputError as error:
            raise frames.reworded(error) from None
        failures = tuple(map(frames.reworded, study.failures))
        if failures:
            left_out = count(len(failures), "stimulus is", "stimuli are")
            logging.getLogger("foveate").warning(f"{left_out} left out. {failures[0]}")
        return replace(study, failures=failures)

    @classmethod
    def from_settings(
        cls,
        folder: Path,
        settings: Settings,
        *,
        workers: int | None = None,
        frames: Frames | None = None,
    ) -> "Study":
        """`open`, with `settings` in place of study.toml, and any `frames` in place of files."""
        files = frames.files if frames else stimulus_files(folder / settings.stimuli.folder)
        toml, images = folder / "study.toml", frames.images if frames else {}
        listing = settings.file(folder, CONDITIONS_FILE)
        if uses_recordings(folder, settings):
            from foveate.study.preprocess.read_recordings import find_recordings, read_recordings
            from foveate.study.preprocess.unused_settings import require_settings_used

            require_fit_for_recordings(settings, toml)
            known = list(files)
            conditions, boxes = read_conditions(listing, Names(known), settings.decimal_mark)
            source, paths = find_recordings(folder, settings.recordings)
            recorded = read_recordings(source, paths, settings, files, boxes, workers=workers)
            require_settings_used(recorded, files, toml)
            recorded.require_fixations(folder)
            found = {"display": recorded.display, "viewers": recorded.viewers}
            settings = settings.model_copy(update=found | {"fixations": FixationSettings()})
            shown, failures = recorded.shown, list(recorded.failures)
            fixations = recorded.fixations.drop("coordinates").sort(*SCANPATH, "index")
        else:
            source, recorded = folder / settings.fixations.file, None
            fixations = read_fixations(
                source, settings, Names(files), frames.fixations if frames else None
            )
            # A picture that is missing is reported once, and its rows elsewhere are no typos.
            known = list({*files, *fixations["stimulus"].unique()})
            conditions, boxes = read_conditions(
                listing, Names(known), settings.decimal_mark, frames.conditions if frames else None
            )
            digest = None
            if DIGEST in fixations:
                digest = source_digest(folder, settings, files, boxes)
                require_current(fixations, digest, source)
                fixations = fixations.drop(DIGEST)
            if not digest:
                require_fit_for_table(settings, fixations, source, toml)
            typed, settings = settings, with_stated_labels(source, fixations, settings)
            is_excluded = pl.col("subject").is_in(settings.exclude.subjects)
            fixations = fixations.with_columns(is_excluded=is_excluded)
            shown, failures = _show(folder, settings, fixations["stimulus"], files, images, boxes)
            is_found = "coordinates" in fixations and not typed.fixations.coordinates
            if is_found and typed.stimuli.start and typed.display.screen_px:
                # A table found in recordings leaves the cross in the screen's pixels.
                raw = typed.model_copy(update={"fixations": FixationSettings(coordinates="screen")})
                on_screen = _show(folder, raw, fixations["stimulus"], files, images, boxes)[0]
                shown = {n: replace(s, viewing=on_screen[n].viewing) for n, s in shown.items()}
        placed = _without_repeated_conditions(
            place_fixations(fixations, shown, settings), conditions, listing
        )
        placed = checked(
            placed, shown, settings, source, _RECORDING_ADVICE if recorded else _TABLE_ADVICE
        )
        outlines = settings.file(folder, AREAS_FILE)
        areas = read_areas(outlines, known, settings.decimal_mark, frames.areas if frames else None)
        require_on_stimuli(areas, {name: one.size for name, one in shown.items()}, outlines)
        views = SavedViews.open(settings.file(folder, CAMERAS).parent)
        alike = recorded.placement if recorded else None if boxes else settings.stimuli.placement
        return cls(
            folder,
            settings,
            shown,
            placed,
            conditions,
            tuple(failures),
            views,
            areas,
            alike,
            recorded,
        )

    @property
    def label(self) -> ViewerLabel:
        """What to call the viewers, and what to warn of."""
        return LABELS[self.settings.viewers]

    @cached_property
    def names(self) -> list[str]:
        """The stimuli that have a fixation to score."""
        return self.targets["stimulus"].unique(maintain_order=True).to_list()

    @property
    def condition_names(self) -> list[str]:
        """The conditions of stimuli and of fixations, by which `subset` can choose."""
        return condition_columns(self.fixations, self.conditions)

    @cached_property
    def targets(self) -> pl.DataFrame:
        """The fixations that are scored, in the order of `names` and `scanpaths`."""
        return self.fixations.filter(pl.col("dropped").is_null()).drop("dropped")

    @property
    def title(self) -> str:
        """The one in the settings, or else the folder's name."""
        return self.settings.title or self.folder.resolve().name

    @cached_property
    def training_set(self) -> TrainingSet:
        """What a model that is fitted on this study remembers of it."""
        found = in_threads(lambda name: fingerprint(self.shown[name].read()), self.names)
        return TrainingSet(self.title, self.settings.viewers, list(found))

    def stimulus(self, name: str) -> Image:
        """The picture with its viewing: a View, where it is a rendered mesh."""
        shown = self._placed(name)
        image = self.views.restore(name, shown.read()).with_viewing(shown.viewing)
        image.name = name
        return image

    def viewing(self, name: str) -> ViewingGeometry:
        """How this stimulus met the eye: its pixels per degree, and where the gaze began."""
        return self._placed(name).viewing

    def shape(self, name: str) -> Shape:
        """This stimulus's height and width in pixels."""
        return self._placed(name).size[::-1]

    def scanpaths(self, name: str) -> list[Scanpath]:
        """A `Scanpath` for each viewing of this stimulus, in its pixels."""
        self._placed(name)
        return self._scanpaths.get(name, [])

    def heat_map(self, name: str, sigma_deg: float = 1.0) -> Floats:
        """All viewers' scored fixations on one stimulus, blurred.

        Parameters
        ----------
        name
            One of `names`.
        sigma_deg
            The blur's standard deviation, in degrees.

        Returns
        -------
        numpy.ndarray
            A grid of about six cells to a degree that covers the stimulus and sums to 1.
        """
        if not sigma_deg > 0:
            raise UsageError(f"sigma_deg must be above 0, not {sigma_deg}.")
        points = np.vstack([np.empty((0, 2)), *(path.targets for path in self.scanpaths(name))])
        if not len(points):
            raise UsageError(f"This study has no scored fixation on {name}.")
        shape, viewing = self.shape(name), self.viewing(name)
        grid = degree_grid(shape, viewing.px_per_deg)
        return fixation_density(points, sigma_deg, grid, shape, viewing)

    def subset(
        self, stimuli: Levels | None = None, *, subjects: Levels | None = None, **conditions: Levels
    ) -> "Study":
        """The same study with only some of its stimuli, viewers or conditions.

        Each argument is one value or several, and a fixation must match them all. A value that
        matches nothing is an error.

        Parameters
        ----------
        stimuli
            Names of stimuli.
        subjects
            Viewers' ids.
        **conditions
            Levels of a condition, or of `trial`. Where one changes within a viewing, the viewing's
            other fixations stay as history.

        Returns
        -------
        Study

        Examples
        --------
        >>> import polars as pl
        >>> gaze = pl.DataFrame({"stimulus": "a", "subject": [1, 2], "x": 90, "y": 60})
        >>> gaze = gaze.with_columns(age=pl.Series(["young", "old"]))
        >>> study = fv.Study.from_frames(gaze, {"a": np.zeros((150, 200))})
        >>> study.subset(age="old").fixations["subject"].to_list()
        ['2']
        """
        fixations = select_fixations(self.fixations, self.conditions, stimuli, subjects, conditions)
        chosen = [f"the {name} {levels}" for name, levels in conditions.items()]
        if subjects is not None:
            chosen.append(count(fixations["subject"].n_unique(), "chosen viewer"))
        failures, selection = self.failures if stimuli is None else (), (*self.selection, *chosen)
        return replace(self, fixations=fixations, failures=failures, selection=selection)

    def from_index(self, first: int) -> "Study":
        """The same study, with fixations numbered below `first` as history only."""
        too_early = pl.when(pl.col("index") < first).then(pl.lit(f"its index is below {first}"))
        fixations = self.fixations.with_columns(pl.col("dropped").fill_null(too_early))
        if fixations["dropped"].null_count() == 0:
            raise UsageError(f"No fixation has an index of {first} or more.")
        return replace(self, fixations=fixations)

    def _placed(self, name: str) -> PlacedStimulus:
        if name not in self.shown:
            raise UsageError(f"There is no stimulus {name!r}. {suggestion(str(name), self.shown)}")
        return self.shown[name]

    @cached_property
    def _scanpaths(self) -> dict[str, list[Scanpath]]:
        known = self.fixations.filter(~pl.col("dropped").is_in(NOT_HISTORY).fill_null(False))
        columns = (
            np.ascontiguousarray(known.select("x", "y").to_numpy()),
            known["duration_ms"].to_numpy(),
            known["index"].to_numpy(),
            known["dropped"].is_null().to_numpy(),
        )
        paths: dict[str, list[Scanpath]] = {}
        first = 0
        for name, subject, _, length in known.group_by(SCANPATH, maintain_order=True).len().rows():
            rows = slice(first, first := first + length)
            path = Scanpath(subject, *(one[rows] for one in columns), viewers=self.settings.viewers)
            paths.setdefault(name, []).append(path)
        return paths

    def _repr_html_(self) -> str:
        from foveate.plot.notebook import study_html

        return study_html(self)

    def __repr__(self) -> str:
        viewers = count(self.targets["subject"].n_unique(), self.label.noun)
        stimuli = count(len(self.names), "stimulus", "stimuli")
        return f"<Study {self.title}: {stimuli}, {viewers}, {count(len(self.targets), 'fixation')}>"


def study_folder(path: str | PathLike[str]) -> Path:
    """Absolute, since pictures are read later, perhaps from another working folder or machine."""
    if not isinstance(path, str | PathLike):
        raise UsageError(
            f"A study is a Study or its folder, not a {type(path).__name__}. For a data frame, use "
            "Study.from_frames."
        )
    folder = Path(path).expanduser().absolute()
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


def _without_repeated_conditions(
    fixations: pl.DataFrame, conditions: pl.DataFrame, source: Path
) -> pl.DataFrame:
    """A condition that both tables give must be the same in both."""
    for name in set(conditions.columns) & set(fixations.columns) - {"stimulus"}:
        given = fixations.select("stimulus", name).unique().drop_nulls()
        if len(differing := given.join(conditions, ["stimulus", name], "anti")):
            stimulus, level = min(differing.rows())
            raise InputError(
                source,
                f"the fixations give {stimulus} the {name} {level!r}, and this file does not. "
                "Keep that column in one of the two, or rename one.",
            )
        fixations = fixations.drop(name)
    return fixations


def _show(
    folder: Path,
    settings: Settings,
    looked_at: pl.Series,
    files: Mapping[str, Path],
    images: Mapping[str, Image],
    boxes: Mapping[str, Box],
) -> tuple[dict[str, PlacedStimulus], list[InputError]]:
    shown, source = {}, folder / "study.toml"
    failures: list[InputError] = []
    named = looked_at.unique(maintain_order=True)
    unseen = files.keys() - set(named)
    for name in named:
        try:
            if name not in files:
                path = folder / settings.stimuli.folder / name
                if os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
                    raise InputError(path, "foveate does not read this kind of file as a picture.")
                reason = (
                    f"{Path(settings.fixations.file).name} names this picture, which is not there."
                )
                # Each suggestion searches every name.
                if unseen and len(failures) < _MOST_SUGGESTIONS:
                    reason += f" {suggestion(name, sorted(unseen))}"
                raise InputError(path, reason)
            size = images[name].shape[::-1] if name in images else read_size(files[name])
        except InputError as error:
            failures.append(error)
        else:
            placed = PlacedStimulus.place(files[name], size, boxes.get(name), settings, source)
            shown[name] = replace(placed, image=images.get(name))
    if not shown:
        raise failures[0]
    return shown, failures
