"""Linear probes of the tokens: where text is, which way it runs, and the kind of picture.

`SceneFeatures.of` pools their logits over the picture, and they are fitted through that pooling.
"""

from collections.abc import Sequence

import numpy as np
import torch
from deep_pages import Pages
from deep_views import STEPS_PER_UNIT
from scipy.special import expit

from foveate.gaze.static_density import TRACE_OF_TEXT

PATCHES_PER_PAGE = 60


def trained_probes(pages: Sequence[Pages], kinds: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    """(2 + kinds, width + 1), with the bias last. Each kind has some arrays of stored tokens."""
    text = _text_probe(pages)
    leftward = {id(each.tokens): each.leftward for each in pages}
    means, writing, kind_of, is_leftward = [], [], [], []
    for kind, arrays in enumerate(kinds):
        for stored in arrays:
            for picture in stored:
                tokens = _rows(picture[0])
                weights = expit(tokens @ text)
                means.append(tokens.mean(axis=0))
                writing.append(weights @ tokens / (weights.sum() + TRACE_OF_TEXT * len(weights)))
            kind_of += [kind] * len(stored)
            is_leftward += list(leftward.get(id(stored), np.zeros(len(stored))))
    script = _logistic(np.array(writing), np.eye(2)[np.array(is_leftward, int)], 5e-4)
    # Leftward scripts are rare here. This puts the turn between them and Latin in other fonts.
    script = 1.5 * (script[1] - script[0] + 1.2 * np.eye(len(text))[-1])
    # Doubt in the labels keeps the logits small, so that a picture moves gently between kinds.
    doubted = 0.98 * np.eye(len(kinds))[kind_of] + 0.02 / len(kinds)
    return np.vstack([text, script, _logistic(np.array(means), doubted, 2e-3)])


def _text_probe(pages: Sequence[Pages]) -> np.ndarray:
    rng = np.random.default_rng(0)
    rows, shares = [], []
    for each in pages:
        # The middle pass lies square on the picture.
        for stored, text in zip(each.tokens[:, each.tokens.shape[1] // 2], each.text, strict=True):
            some = rng.permutation(np.flatnonzero(~np.isnan(text)))[:PATCHES_PER_PAGE]
            rows.append(_rows(stored)[some])
            # Lines fill about two thirds of a paragraph.
            shares.append(np.minimum(1.5 * text.ravel()[some], 1))
    share = np.concatenate(shares)
    weights = _logistic(np.vstack(rows), np.column_stack([1 - share, share]), 3e-3)
    return weights[1] - weights[0]


def _rows(stored: np.ndarray) -> np.ndarray:
    """A row for each token, which ends in 1."""
    tokens = stored.reshape(-1, stored.shape[-1]) / np.float32(STEPS_PER_UNIT)
    return np.pad(tokens, ((0, 0), (0, 1)), constant_values=1)


def _logistic(rows: np.ndarray, shares: np.ndarray, penalty: float) -> np.ndarray:
    inputs, targets = (torch.from_numpy(each).float() for each in (rows, shares))
    weights = torch.zeros(targets.shape[1], inputs.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = torch.nn.functional.cross_entropy(inputs @ weights.T, targets)
        total = total + penalty * weights[:, :-1].square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().numpy()
