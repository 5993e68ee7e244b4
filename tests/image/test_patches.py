import numpy as np
import pytest

from foveate.image.patches import network_inputs, packed, pass_offsets, unpacked


@pytest.mark.parametrize("passes", [1, 2, 3])
def test_every_pass_is_put_back_where_it_lies_on_the_picture(passes):
    y, x = np.mgrid[:84, :112] + 0.5
    pixels = (255 * np.exp(-((x - 45) ** 2 + (y - 30) ** 2) / 100)).astype(np.uint8)
    pixels = np.dstack([pixels] * 3)

    def brightness(offset):
        """In place of the network: each of a patch's 4×4 cells, as a logit."""
        patches = network_inputs(pixels, offset)["patches"].reshape(6, 8, 14, 14, 3)[..., 0]
        cells = patches.repeat(2, 2).repeat(2, 3).reshape(6, 8, 4, 7, 4, 7).mean(axis=(3, 5))
        return np.float32(cells.reshape(6, 8, 16).transpose(2, 0, 1) / 50)

    outputs = [brightness(offset) for offset in pass_offsets(passes)]
    logits = np.log(unpacked(packed(outputs, pixels), passes)[0])
    y, x = (np.indices(logits.shape) + 0.5) * 84 / len(logits)
    weights = logits - logits.min()
    assert np.average(x, weights=weights) == pytest.approx(45, abs=0.2)
    assert np.average(y, weights=weights) == pytest.approx(30, abs=0.2)
    assert np.average((x - 45) ** 2, weights=weights) == pytest.approx(50, rel=0.12)
