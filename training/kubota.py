"""Remake the weights of `kubota`: FOVEATE_DATA=... python training/kubota.py

They are fitted on all saccades of osie-train (Xu, Jiang, Wang, Kankanhalli and Zhao 2014; MIT
licence), with six rings of equal saccade counts.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

import foveate as fv
from foveate.models.feature_maps import KUBOTA_FEATURES
from foveate.models.kubota.fitting import FitPlan, fit_weights
from foveate.models.kubota.model import Kubota
from foveate.models.model_file import SHIPPED

study = fv.Study.open(Path(os.environ["FOVEATE_DATA"]) / "osie-train")
(weights,) = fit_weights(study, [FitPlan(rings=6)], seed=0)
Kubota(weights, (replace(study.training_set, title="OSIE (Xu et al. 2014)"),)).save(
    SHIPPED / "kubota.safetensors"
)
print("Radii in degrees:", np.round(weights.regions.radii_deg, 2))
for name, row in zip(KUBOTA_FEATURES, weights.divided.T, strict=True):
    print(f"{name:17}", *(f"{weight:6.3f}" for weight in row))
