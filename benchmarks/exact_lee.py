"""Lee's saliency by its exact sums over a scipy k-d tree: the baseline for speed and agreement."""

import numpy as np
from scipy.spatial import cKDTree

from foveate.runtime.threads import in_threads


def exact_lee(vertices, faces):
    """For a welded mesh that is wound consistently and uses all its vertices."""
    count = len(vertices)
    a, b, c = vertices[faces.T]
    face_normals = np.cross(b - a, c - a)
    normals = np.column_stack(
        [np.bincount(faces.ravel(), part.repeat(3), count) for part in face_normals.T]
    )
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    start, end = faces[:, [0, 0, 1, 1, 2, 2]].ravel(), faces[:, [1, 2, 0, 2, 0, 1]].ravel()
    edges, areas = vertices[end] - vertices[start], np.linalg.norm(face_normals, axis=1).repeat(6)
    along = -2 * (normals[start] * edges).sum(axis=1) / (edges**2).sum(axis=1)
    curvature = np.bincount(start, along * areas, count) / np.bincount(start, areas, count)

    epsilon = 0.003 * np.linalg.norm(np.ptp(vertices, axis=0))
    tree = cKDTree(vertices)

    def blur(multiple):
        sigma, means = multiple * epsilon, np.empty(count)
        for block in np.array_split(tree.indices, count // 500 + 1):
            near = cKDTree(vertices[block]).sparse_distance_matrix(
                tree, 2 * sigma, output_type="ndarray"
            )
            weights = np.exp(near["v"] ** 2 / (-2 * sigma**2))
            sums = np.bincount(near["i"], weights * curvature[near["j"]])
            means[block] = sums / np.bincount(near["i"], weights)
        return means

    multiples = 12, 10, 8, 6, 5, 4, 3, 2
    blurred = dict(zip(multiples, in_threads(blur, multiples), strict=True))
    saliency = np.zeros(count)
    for scale in 2, 3, 4, 5, 6:
        contrast = np.abs(blurred[scale] - blurred[2 * scale])
        contrast = (contrast - contrast.min()) / np.ptp(contrast)
        is_peak = np.bincount(start, contrast[end] >= contrast[start], count) == 0
        saliency += (1 - np.sort(contrast[is_peak])[:-1].mean()) ** 2 * contrast
    return saliency
