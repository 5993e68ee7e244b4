"""A study as the page needs it: its viewers' map, their paths, and its areas of interest."""

import tempfile
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from threading import Lock

from foveate.core.errors import FoveateError
from foveate.core.image import Image
from foveate.core.prediction import Prediction, Stimulus
from foveate.evaluate.area_scores import measure_areas, summarise_areas
from foveate.gaze.areas import Area
from foveate.runtime.atomic_write import write_bytes
from foveate.study.areas import (
    EVERY_STIMULUS,
    FILE,
    Areas,
    areas_on,
    read_areas,
    require_on_stimuli,
    save_areas,
)
from foveate.study.stimuli import stimulus_files
from foveate.study.study import Study
from foveate.study.tables import SCANPATH
from foveate.web.replay import Replay, replay

Measures = dict[str, dict[str, float | None]]
_MEASURES = (
    "share", "share_of_picture", "share_of_viewings", "dwell_ms", "first_fixation_ms", "visits",
)  # fmt: skip


class OpenStudy:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.paths = {name: study.shown[name].path for name in study.names}
        files = stimulus_files(study.folder / study.settings.stimuli.folder)
        self._pictures = {*files, *study.fixations["stimulus"].unique()}
        self._file = study.folder / FILE
        self._saving = Lock()

    def describe(self) -> dict[str, object]:
        study = self.study
        return {
            "title": study.title,
            "stimuli": study.names,
            "viewers": study.targets["subject"].n_unique(),
            **study.label._asdict(),
        }

    def predict(self, image: Stimulus) -> Prediction:
        """The viewers' own heat map, as in the report of `foveate score`."""
        assert isinstance(image, Image) and image.name
        return Prediction(self.study.heat_map(image.name), image)

    def replays(self, name: str) -> list[Replay]:
        viewings = self.study.targets.filter(stimulus=name).partition_by(
            SCANPATH, maintain_order=True
        )
        subjects = [rows["subject"][0] for rows in viewings]
        return [
            replay(
                f"{subject}, trial {rows['trial'][0]}" if subjects.count(subject) > 1 else subject,
                rows.select("x", "y").to_numpy(),
                rows["duration_ms"].to_numpy(),
                rows["start_ms"].to_numpy(),
            )
            for subject, rows in zip(subjects, viewings, strict=True)
        ]

    def measure(self, name: str, areas: Mapping[str, Area]) -> Measures:
        """As `foveate score` would, were these the study's areas."""
        alone = self.study.subset([name])
        vars(alone)["areas"] = {name: areas}
        shares = [(name, label, "", 0.0) for label in areas]
        table = summarise_areas(alone, measure_areas(alone), shares)
        table = table.rename({"measured_share": "share"}).select("area", *_MEASURES)
        return {row.pop("area"): row for row in table.iter_rows(named=True)}

    def areas(self, name: str) -> list[tuple[str, Area, bool]]:
        """Each area's name, its shape, and whether it is on every stimulus."""
        areas = self._read()
        own = areas.get(name, {})
        return [(label, area, label not in own) for label, area in areas_on(areas, name).items()]

    def edit_areas(
        self,
        name: str,
        removed: Iterable[tuple[str, bool]],
        added: Iterable[tuple[str, Area, bool]],
    ) -> None:
        with self._saving:
            saved = self._read()
            areas = {stimulus: dict(own) for stimulus, own in saved.items()}
            for label, everywhere in removed:
                areas.get(EVERY_STIMULUS if everywhere else name, {}).pop(label, None)
            for label, area, everywhere in added:
                own = areas.setdefault(EVERY_STIMULUS if everywhere else name, {})
                if label in own:
                    raise FoveateError(f"{FILE} has another area called {label!r}. Rename yours.")
                own[label] = area
            sizes = {stimulus: shown.size for stimulus, shown in self.study.shown.items()}
            require_on_stimuli(areas, sizes, Path(FILE))
            try:
                self._keep_original(saved)
                save_areas(self._file, areas)
            except OSError as error:
                raise FoveateError(
                    f"{FILE} cannot be written ({error.strerror}). Close it in other programs, "
                    "or serve a copy of the study that you may write to."
                ) from None

    def _read(self) -> Areas:
        settings = self.study.settings
        return read_areas(
            settings.file(self.study.folder, FILE), self._pictures, settings.decimal_mark
        )

    def _keep_original(self, saved: Areas) -> None:
        """A file written by hand may hold notes or columns that saving would drop."""
        if not self._file.exists():
            return
        with tempfile.TemporaryDirectory() as folder:
            save_areas(Path(folder, FILE), saved)
            if Path(folder, FILE).read_bytes() == self._file.read_bytes():
                return
        names = (self._file.with_name(f"areas.before-{n}.csv") for n in count(1))
        write_bytes(next(path for path in names if not path.exists()), self._file.read_bytes())
