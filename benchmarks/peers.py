"""The other side of each timing. These run in the environment of peers.txt, without foveate.

Each prepares a job, untimed, and returns the work.
"""

import os

import numpy as np

SIGMA_PX = 24


def pillow_decoding(paths):
    import PIL.Image

    def work():
        for path in paths:
            with PIL.Image.open(path) as picture:
                picture.load()

    return work


def torch_transformer(count, width, height, blocks):
    """Random weights in the shape of DINOv2-small, one picture at a time, on every core."""
    import torch

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    layer = torch.nn.TransformerEncoderLayer(384, 6, 1536, 0, "gelu", 1e-6, True, True)
    encoder = torch.nn.TransformerEncoder(layer, blocks, enable_nested_tensor=False).eval()
    embed = torch.nn.Conv2d(3, 384, 14, 14)

    @torch.inference_mode()
    def work():
        for _ in range(count):
            encoder(embed(torch.rand(1, 3, height, width)).flatten(2).mT)

    return work


def trimesh_reading(path):
    import trimesh

    return lambda: trimesh.load_mesh(path, process=False)


def fast_simplification(arrays, faces):
    from fast_simplification import simplify

    mesh = dict(np.load(arrays))
    return lambda: simplify(mesh["vertices"].copy(), mesh["faces"].copy(), target_count=faces)


def meshlab(arrays, faces):
    import pymeshlab

    mesh = dict(np.load(arrays))

    def work():
        meshes, weights = pymeshlab.MeshSet(), mesh["weights"].astype(float)
        meshes.add_mesh(pymeshlab.Mesh(mesh["vertices"], mesh["faces"], v_scalar_array=weights))
        meshes.meshing_decimation_quadric_edge_collapse(targetfacenum=faces, qualityweight=True)

    return work


def mne_reading(path):
    from mne.io import read_raw_eyelink

    return lambda: read_raw_eyelink(path, verbose="error")


def eyelinkio_reading(path):
    from eyelinkio import read_edf

    return lambda: read_edf(path)


def pymovements_ivt(path):
    from pymovements.events import ivt

    time_ms, x, y = np.load(path)
    velocities, steps = np.gradient(np.column_stack([x, y]) / 32, axis=0) * 500, time_ms.astype(int)
    return lambda: ivt(velocities, timesteps=steps)


def pysaliency_metrics(path):
    import pysaliency
    from pysaliency.saliency_map_models import FixationMap

    maps, n, x, y = (np.load(path)[key] for key in ("maps", "n", "x", "y"))
    stimuli = pysaliency.Stimuli([np.full(maps.shape[1:], k, np.uint8) for k in range(len(maps))])
    fixations = pysaliency.Fixations.create_without_history(x, y, n)
    np.seterr(divide="ignore")
    epsilons = dict.fromkeys(["log_regularization", "quotient_regularization"], 2.2204e-16)

    class Density(pysaliency.Model):
        def _log_density(self, stimulus):
            values = maps[stimulus[0, 0]].astype(float)
            return np.log(values / values.sum())

    def work():
        density = Density()
        saliency = pysaliency.DensitySaliencyMapModel(density)
        human = FixationMap(stimuli, fixations, kernel_size=float(SIGMA_PX))
        found = {
            "nss": saliency.NSSs(stimuli, fixations),
            "auc": saliency.AUCs(stimuli, fixations),
            "shuffled_auc": saliency.sAUCs(stimuli, fixations),
            "log_likelihood": density.information_gains(stimuli, fixations),
            "cc": saliency.CCs(stimuli, human),
            "similarity": saliency.SIMs(stimuli, human),
            "kl": saliency.KLDivs(stimuli, human, minimum_value=0, **epsilons),
        }
        return {name: np.asarray(values).tolist() for name, values in found.items()}

    return work


def multimatch(path):
    from multimatch_gaze import docomparison

    names = "start_x,start_y,duration"
    first, *others = (np.rec.fromarrays(one.T, names=names) for one in np.load(path)["paths"])
    return lambda: {"multimatch": [docomparison(first, other, [800, 600]) for other in others]}
