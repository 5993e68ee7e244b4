"""Remake the deep model's weights: FOVEATE_DATA=... python training/deep.py

Needs torch, and 5 GB in the work folder, where a second run finds the backbone's tokens.
Each member of the readout leaves out one fold of the pictures. Everything after the readout is
fitted to the members' maps of the pictures that they left out.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from deep_readout import Readout, Recipe, later_targets, trained
from deep_saccades import trained_saccades
from deep_views import FRAMINGS, STEPS_PER_UNIT, TrainingViews, views_of

from foveate import Study
from foveate.gaze import durations, static_density
from foveate.gaze.conditional_logit import most_likely, variances
from foveate.gaze.durations import DurationWeights, duration_features
from foveate.gaze.next_fixation import SimulatedObserver
from foveate.gaze.static_density import CONTENT_MAPS, SceneFeatures
from foveate.image.patches import CELLS_PER_PATCH, unpacked
from foveate.image.vit import WIDTH
from foveate.models.deep.model import WEIGHTS, model_file
from foveate.models.deep.network import Network
from foveate.models.deep.observer_parameters import FIRMNESS, ObserverParameters

MEMBERS = 5
READOUT_SHARES = {"osie-train": 0.42, "eyecrowd": 0.43, "scenes": 0.15}
TITLES = {
    "osie-train": "OSIE (Xu et al. 2014)",
    "eyecrowd": "EyeCrowd (Jiang et al. 2014)",
    "scenes": "the scenes of Liang et al.",
}
HABIT_SHARES = {"osie-train": 0.6, "eyecrowd": 0.15, "scenes": 0.25}
"""How much each study counts in the viewer that the model assumes until it is fitted."""
FRAMING_SHARES = (0.35, 0.15, 0.35, 0.15)


def train_member(views: Mapping[str, Sequence[TrainingViews]], member: int) -> Readout:
    sources = [
        (
            each,
            [n for n in range(len(each.boxes)) if n % MEMBERS != member],
            READOUT_SHARES[name] * share,
        )
        for name, framings in views.items()
        for each, share in zip(framings, FRAMING_SHARES, strict=True)
    ]
    print(f"Training member {member + 1} of {MEMBERS}", flush=True)
    steps = round(Recipe.steps * sum(READOUT_SHARES[name] for name in views))
    return trained(sources, Recipe(steps=steps), member)


def content_weights(whole: Sequence[TrainingViews]) -> tuple[np.ndarray, np.ndarray]:
    """The last tap's principal axes, scaled to unit variance."""
    tokens = np.vstack([each.tokens[:, 1::4, 1::4, -WIDTH:].reshape(-1, WIDTH) for each in whole])
    tokens = tokens / np.float32(STEPS_PER_UNIT)
    variance, axes = np.linalg.eigh(np.cov(tokens.T))
    weight = (axes / np.sqrt(np.abs(variance))).T[::-1][:CONTENT_MAPS].astype(np.float32)
    return weight, -weight @ tokens.mean(axis=0)


def held_out_outputs(
    views: TrainingViews, members: Sequence[Readout], content: tuple[np.ndarray, np.ndarray]
) -> list[np.ndarray]:
    """What `Network.run` would give for each picture, with only the member that left it out."""
    outputs = []
    for n, stored in enumerate(views.tokens):
        logits = torch.tensor(members[n % MEMBERS].logits(stored))[None]
        cells = torch.nn.functional.pixel_unshuffle(logits, CELLS_PER_PATCH).numpy()
        maps = stored[..., -WIDTH:] / np.float32(STEPS_PER_UNIT) @ content[0].T + content[1]
        outputs.append(np.concatenate([cells, maps.transpose(2, 0, 1)]))
    return outputs


def scenes_of(study: Study, outputs: Sequence[np.ndarray]) -> Iterator[tuple[str, SceneFeatures]]:
    for name, output in zip(study.names, outputs, strict=True):
        maps = unpacked(output)
        yield name, SceneFeatures(maps[0], maps[1:], study.shape(name), study.viewing(name))


def fit_attraction(
    whole: Mapping[str, TrainingViews], outputs: Mapping[str, list[np.ndarray]]
) -> np.ndarray:
    choices = []
    for name, views in whole.items():
        scenes = enumerate(scenes_of(views.study, outputs[name]))
        own = [scene.choices(later_targets(views, n)) for n, (_, scene) in scenes]
        gain = HABIT_SHARES[name] * 100_000 / sum(each.count for each in own)
        choices += [replace(c, chosen=c.chosen * gain, per_set=c.per_set * gain) for c in own]
    prior = np.zeros(static_density.FEATURES)
    prior[0] = 1
    # Tastes for content are the readout's job; here they are left for `fit`.
    precision = 100 * FIRMNESS**4 * variances(choices, prior)
    return most_likely(choices, prior, precision).astype(np.float32)


def fit_observer(
    whole: Mapping[str, TrainingViews], outputs: Mapping[str, list[np.ndarray]]
) -> ObserverParameters:
    print("Fitting the map, the saccades and the durations", flush=True)
    static = fit_attraction(whole, outputs)
    rng = np.random.default_rng(0)
    alternatives, rows, durations_ms = [], [], []
    for name, views in whole.items():
        own = []
        for stimulus, scene in scenes_of(views.study, outputs[name]):
            viewer, paths = (
                SimulatedObserver(scene, scene.log_density(static)),
                views.study.scanpaths(stimulus),
            )
            own.append([part.astype(np.float16) for part in viewer.alternatives(paths, 200, rng)])
            for path in paths:
                if rng.random() < HABIT_SHARES[name]:
                    points = np.vstack([scene.viewing.start, path.points])
                    rows.append(duration_features(viewer, points))
                    durations_ms.append(path.duration_ms)
        alternatives.append(tuple(map(np.concatenate, zip(*own, strict=True))))
    saccades = trained_saccades(alternatives, [HABIT_SHARES[name] for name in whole])
    typical = DurationWeights(np.log(200) * np.eye(durations.FEATURES)[0], np.array([0.5]))
    return ObserverParameters(static, saccades, typical.adapted(rows, durations_ms))


def assembled(
    members: Sequence[Readout], content: tuple[np.ndarray, np.ndarray]
) -> dict[str, np.ndarray]:
    states = [member.state_dict() for member in members]
    arrays = {name: np.stack([state[name].numpy() for state in states]) for name in states[0]}
    arrays |= {"content.weight": content[0], "content.bias": content[1]}
    return {name: array.astype(np.float16) for name, array in arrays.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "foveate-tokens")
    parser.add_argument("--without", choices=list(READOUT_SHARES), help="a study to leave out")
    options = parser.parse_args()
    if options.without and options.out == WEIGHTS:
        parser.error("--without needs --out, so as not to replace the shipped weights")
    data = Path(os.environ.get("FOVEATE_DATA") or parser.error("set FOVEATE_DATA"))
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    studies = {name: Study.open(data / name) for name in READOUT_SHARES if name != options.without}
    views = {
        name: [views_of(study, n, options.work) for n in range(len(FRAMINGS))]
        for name, study in studies.items()
    }
    members = [train_member(views, member) for member in range(MEMBERS)]
    whole = {name: framings[0] for name, framings in views.items()}
    content = content_weights(list(whole.values()))
    outputs = {name: held_out_outputs(each, members, content) for name, each in whole.items()}
    parameters = fit_observer(whole, outputs)
    history = tuple(
        replace(study.training_set, title=TITLES[name]) for name, study in studies.items()
    )
    model_file(Network(assembled(members, content)), parameters, history).save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
