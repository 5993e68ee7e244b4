"""foveate's metrics against pysaliency's and multimatch_gaze's. It needs FOVEATE_PEERS."""

import tempfile
from pathlib import Path

import inputs
import jobs
import numpy as np
import peers
from timing import data_folder, in_new_process, print_table

import foveate as fv


def gaps(arrays):
    known = jobs.Known(data_folder() / "osie-test", arrays)
    scores = fv.score(known.study, [known])
    ours = {"multimatch": jobs.multimatch(arrays)()}
    for table in scores.fixations, scores.maps:
        ours |= table.filter(model="Known").to_dict()
    for peer in peers.pysaliency_metrics, peers.multimatch:
        for name, theirs in in_new_process(peer, arrays, repeats=0)[1].items():
            yield name, float(np.abs(np.asarray(ours[name]) - theirs).max())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Metric", "Largest difference"], gaps(inputs.scored(Path(scratch))))
