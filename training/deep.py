"""Remake the deep model's weights: FOVEATE_DATA=... python training/deep.py

Needs torch, the Noto fonts, and 8 GB in the work folder, where a second run finds the backbone's
tokens and the trained members. Each member of the readout leaves out one fold of the pictures.
Everything after the readout is fitted to the members' maps of the pictures that they left out.

No network sees a real page. Every second one sets some constants; the rest are for testing.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from deep_observer import (
    ADVERT,
    HABIT_SHARES,
    KIND_FEATURES,
    PAGE,
    fit_photographs,
    with_map_of,
    with_page_saccades,
)
from deep_pages import Pages, made_up_pages
from deep_probes import trained_probes
from deep_readout import PAGE_HEADS, Readout, Recipe, Source, taught_maps, trained
from deep_renders import made_up_renders
from deep_views import FRAMINGS, STEPS_PER_UNIT, TAPS, TrainingViews, views_of
from scipy.special import softmax

from foveate import Study
from foveate.gaze.static_density import CONTENT_MAPS, SceneFeatures
from foveate.image.patches import CELLS_PER_PATCH, WIDTH, network_pixels, packed, unpacked
from foveate.models.deep.architecture import Architecture
from foveate.models.deep.model import PATCHES, WEIGHTS, Deep, model_file
from foveate.runtime.atomic_write import atomic

ARCHITECTURE = Architecture(PATCHES, passes=3, taps=TAPS, full_detail_deg2=520)
MEMBERS = 4
FOLDS = 5
TEACHER = Recipe(
    steps=1800,
    learning_rate=3e-3,
    weight_decay=0.35,
    channel_dropout=0.15,
    dropout=0.3,
    consistency=1,
)
ADVERTS = "adverts-train"
READOUT_SHARES = {"osie-train": 0.42, ADVERTS: 0.24, "eyecrowd": 0.26, "scenes": 0.08}
FRAMING_SHARES = (0.3, 0.45, 0.25)
AS_PREDICTED = 1
"""The framing that has the model's own patches and passes."""
HEAD_SHARES = np.array([(1, 0), (0, 1), PAGE_HEADS, (1, 0)])
"""For photographs, adverts, pages and renders."""
TITLES = {
    "osie-train": "OSIE (Xu et al. 2014)",
    ADVERTS: "SalECI (Jiang et al. 2022)",
    "eyecrowd": "EyeCrowd (Jiang et al. 2014)",
    "scenes": "the scenes of Liang et al.",
    "pages": "FiWI (Shen and Zhao 2014)",
}

Views = Mapping[str, Sequence[TrainingViews]]


def trained_members(views: Views, pages: Sequence[Pages], folder: Path) -> list[Readout]:
    def kept(name: str, fold: int, recipe: Recipe, taught: Sequence[tuple]) -> Readout:
        if not (path := folder / f"{name}.pt").exists():
            print(f"Training {name}", flush=True)
            sources = [
                Source(
                    each,
                    [n for n in range(len(each.boxes)) if n % FOLDS != fold],
                    READOUT_SHARES[study] * share,
                    head=int(study == ADVERTS),
                )
                for study, framings in views.items()
                for each, share in zip(framings, FRAMING_SHARES, strict=True)
            ]
            state = trained(sources, taught, recipe, fold).state_dict()
            with atomic(path) as partial:
                torch.save(state, partial)
        readout = Readout(recipe)
        readout.load_state_dict(torch.load(path))
        return readout

    teacher = kept("teacher", 0, TEACHER, [])
    taught = [(each.tokens, taught_maps(teacher, each.tokens)) for each in pages]
    return [kept(f"member-{n}", n, Recipe(), taught) for n in range(MEMBERS)]


def linear_layers(
    views: Views, pages: Sequence[Pages], renders: np.ndarray
) -> dict[str, np.ndarray]:
    """The probes, and the content: the last tap's principal axes, scaled to unit variance."""
    photographs = [each.tokens for name in views if name != ADVERTS for each in views[name]]
    adverts = [each.tokens for each in views[ADVERTS]]
    probes = trained_probes(pages, [photographs, adverts, [p.tokens for p in pages], [renders]])
    some = (framings[0].tokens[:, 0, 1::4, 1::4, -WIDTH:] for framings in views.values())
    tokens = np.vstack([each.reshape(-1, WIDTH) for each in some]) / np.float32(STEPS_PER_UNIT)
    variance, axes = np.linalg.eigh(np.cov(tokens.T))
    weight = (axes / np.sqrt(np.abs(variance))).T[::-1][:CONTENT_MAPS]
    return {
        "content.weight": weight,
        "content.bias": -weight @ tokens.mean(axis=0),
        "probes.weight": probes[:, :-1],
        "probes.bias": probes[:, -1],
        "head_shares": HEAD_SHARES,
    }


def held_out_scenes(
    views: TrainingViews, members: Sequence[Readout], layers: Mapping[str, np.ndarray]
) -> Iterator[tuple[Study, str, SceneFeatures]]:
    """What `Deep.scene` would give for each picture that a member left out, by that member."""
    study = views.study
    for n, (name, stored) in enumerate(zip(study.names, views.tokens, strict=True)):
        if n % FOLDS >= len(members):
            continue
        tokens = stored / np.float32(STEPS_PER_UNIT)
        content = tokens[..., -WIDTH:] @ layers["content.weight"].T + layers["content.bias"]
        probes = tokens @ layers["probes.weight"].T + layers["probes.bias"]
        shares = softmax(probes[..., 2:].mean(axis=(1, 2)), axis=1) @ layers["head_shares"]
        heads = members[n % FOLDS].logits(stored)
        logits = (heads * torch.tensor(shares)[..., None, None]).sum(1, keepdim=True)
        cells = torch.nn.functional.pixel_unshuffle(logits, CELLS_PER_PATCH).numpy()
        outputs = np.hstack([cells, *(np.moveaxis(each, 3, 1) for each in (content, probes))])
        across = np.s_[:: -1 if views.boxes[n, 0] > views.boxes[n, 2] else 1]
        pixels = network_pixels(study.stimulus(name).pixels, stored.shape[1:3])[:, across]
        maps = unpacked(packed(list(outputs), np.ascontiguousarray(pixels)), len(stored))
        maps = np.ascontiguousarray(maps[..., across])
        yield study, name, SceneFeatures.of(maps, study.shape(name), study.viewing(name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "foveate-tokens")
    options = parser.parse_args()
    data = Path(os.environ.get("FOVEATE_DATA") or parser.error("set FOVEATE_DATA"))
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    studies = {name: Study.open(data / name) for name in TITLES}
    real_pages = studies["pages"] = studies["pages"].subset(studies["pages"].names[::2])
    history = tuple(replace(studies[name].training_set, title=TITLES[name]) for name in TITLES)
    views = {
        name: [
            views_of(studies[name], n, options.work, is_read=name == ADVERTS)
            for n in range(len(FRAMINGS))
        ]
        for name in READOUT_SHARES
    }
    pages = made_up_pages([studies[name] for name in HABIT_SHARES], studies[ADVERTS], options.work)
    members = trained_members(
        views, [each for each in pages if each.tokens.shape[1] > 1], options.work
    )
    states = [member.state_dict() for member in members]
    readout = {name: np.stack([state[name].numpy() for state in states]) for name in states[0]}
    readout |= linear_layers(views, pages, made_up_renders(options.work))
    readout = {name: array.astype(np.float16) for name, array in readout.items()}

    print("Fitting the map, the saccades and the durations", flush=True)
    layers = {name: array.astype(np.float32) for name, array in readout.items()}
    scenes = {
        name: list(held_out_scenes(each[AS_PREDICTED], members, layers))
        for name, each in views.items()
    }
    adverts = scenes.pop(ADVERTS)
    parameters = with_map_of(ADVERT, adverts, fit_photographs(scenes), KIND_FEATURES, 100)
    model = Deep(file=model_file(ARCHITECTURE, readout, parameters, history))
    seen = [(real_pages, name, model.scene(real_pages.stimulus(name))) for name in real_pages.names]
    parameters = with_page_saccades(seen, with_map_of(PAGE, seen, parameters, KIND_FEATURES, 60))
    model_file(ARCHITECTURE, readout, parameters, history).save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
