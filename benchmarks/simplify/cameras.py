"""The shots from which an original and its results are drawn."""

import numpy as np

FOV = 30
VIEWS = (25, 15), (-50, 25), (90, 5), (150, 30), (215, 10), (-10, 55)
"""Degrees round from +Z, and up."""
CLIPS = 3
TIMES = 0.3, 0.7


def diagonal(triangles) -> float:
    return float(np.linalg.norm(np.ptp(triangles.reshape(-1, 3), axis=0)))


def subject(triangles):
    """The triangles, without a ground plane or backdrop: a few huge ones that set the size."""
    whole = diagonal(triangles)
    longest = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2).max(axis=1)
    rest = triangles[longest < whole / 2]
    return rest if len(rest) > 0.9 * len(triangles) and diagonal(rest) < whole / 2 else triangles


def still_shots(triangles) -> list[dict]:
    points = subject(triangles).reshape(-1, 3)
    return [_shot(points, diagonal(triangles), view) for view in VIEWS]


def moving_shots(clips: list[dict], triangles_at) -> list[dict]:
    """Each is framed on its own pose, since an animation may carry the subject away."""
    clips = [clip for clip in clips if clip["duration"] > 0]
    shots = []
    for clip in clips[:: max(1, len(clips) // CLIPS)][:CLIPS]:
        for time, view in zip(TIMES, VIEWS, strict=False):
            moment = {"clip": clip["name"], "seconds": time * clip["duration"]}
            posed = triangles_at(moment)
            shot = _shot(subject(posed).reshape(-1, 3), diagonal(posed), view)
            shots.append(shot | {"moment": moment})
    return shots


def _shot(points, whole_diagonal, view) -> dict:
    turn, rise = np.radians(view)
    back = np.array([np.sin(turn) * np.cos(rise), np.sin(rise), np.cos(turn) * np.cos(rise)])
    right = np.array([np.cos(turn), 0, -np.sin(turn)])
    axes = np.array([right, np.cross(back, right), back])
    seen = points @ axes.T
    centre = (seen.min(axis=0) + seen.max(axis=0)) / 2
    seen -= centre
    reach = np.abs(seen[:, :2]).max(axis=1) / (0.95 * np.tan(np.radians(FOV / 2)))
    distance = float((seen[:, 2] + reach).max())
    return {
        "eye": (centre @ axes + distance * back).tolist(),
        "target": (centre @ axes).tolist(),
        "fov": FOV,
        "near": distance / 10,
        "far": distance + 2 * whole_diagonal,
    }
