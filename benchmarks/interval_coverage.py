"""How often the 95% intervals of `score` hold the truth, with real viewers regrouped at random.

Each run draws two groups of viewers and some stimuli, with replacement, from a real study. The
truth for a mean is the whole study's, and that for the difference between the groups is 0.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl
from timing import data_folder, print_table

import foveate as fv
from foveate.metrics.jackknife import Cells, interval

SIZES = (6, 10), (6, 50), (12, 10), (12, 50), (30, 30)
METRICS = "nss", "auc", "information_gain"


def cube(rows):
    """Sums and counts, each (viewers, stimuli, metrics)."""
    viewer, stimulus = (rows[name].rank("dense").to_numpy() - 1 for name in ("subject", "stimulus"))
    found = np.zeros((2, viewer.max() + 1, stimulus.max() + 1, len(METRICS)))
    np.add.at(found[0], (viewer, stimulus), rows.select(METRICS).to_numpy())
    np.add.at(found[1], (viewer, stimulus), 1)
    return found


def holds(found, truth):
    return (found[:, 1] <= truth) & (truth <= found[:, 2])


def of_models(study, runs, rng):
    rows = fv.score(study, ["gbvs", "itti"]).fixations
    gbvs, itti = (cube(rows.filter(model=name)) for name in ("gbvs", "itti"))
    sums, counts = np.concatenate([gbvs[0], gbvs[0] - itti[0]], 2), np.tile(gbvs[1], 2)
    truth = sums.sum(axis=(0, 1)) / counts.sum(axis=(0, 1))
    for viewers, stimuli in SIZES:
        viewer, stimulus = np.indices((viewers, stimuli)).reshape(2, -1)
        covered = []
        for _ in range(runs):
            shown = rng.integers(sums.shape[1], size=stimuli)[stimulus]
            groups = [
                Cells(sums[who, shown], counts[who, shown], stimulus, viewer + n * viewers)
                for n, who in enumerate(rng.integers(len(sums), size=(2, viewers))[:, viewer])
            ]
            covered.append([*holds(interval(groups[0]), truth), *holds(interval(*groups), 0)[:3]])
        shares = np.mean(covered, axis=0).reshape(3, -1)
        yield f"{viewers} × {stimuli}", *(f"{s.min():.1%} to {s.max():.1%}" for s in shares)


def from_end_to_end(study, runs, rng):
    """`score` itself on two random groups of six, so that each has references of its own."""
    everyone, found = study.targets["subject"].unique().sort().to_list(), []
    for _ in range(runs):
        drawn = study.subset(rng.choice(study.names, 10, replace=False))
        groups = dict(zip(rng.permutation(everyone)[:12], "ab" * 6, strict=True))
        fixations = drawn.fixations.filter(pl.col("subject").is_in(list(groups)))
        grouped = fixations.with_columns(group=pl.col("subject").replace_strict(groups))
        found.append(fv.score(replace(drawn, fixations=grouped), "gbvs").differences_by("group"))
    covered = (pl.col("low") <= 0) & (pl.col("high") >= 0)
    # The centre bias gains nothing over itself, so that interval has no width.
    table = pl.concat(found).filter(pl.col("metric").is_in(METRICS), pl.col("low") < pl.col("high"))
    shares = table.group_by("model", "metric", maintain_order=True).agg(covered.mean())
    return [(model, metric, f"{share:.1%}") for model, metric, share in shares.rows()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["eyecrowd", "pages"])
    parser.add_argument("--runs", type=int, default=4000)
    options = parser.parse_args()
    for name in options.studies:
        study, rng = fv.Study.open(data_folder() / name), np.random.default_rng(0)
        header = [f"{name}: viewers × stimuli", "A mean", "Between models", "Between groups"]
        print_table(header, of_models(study, options.runs, rng))
        if study.targets["subject"].n_unique() >= 12:
            print_table(
                ["Between groups", "Metric", "Covered"],
                from_end_to_end(study, options.runs // 4, rng),
            )
