import numpy as np
import pytest

from foveate.gaze.quality import Exclusion, Quality, measure_quality


def test_precision_of_white_noise_is_analytic_and_ignores_saccades():
    time = np.arange(20_000)
    x, y = np.random.default_rng(0).normal(0, 3, (2, len(time)))
    quality = measure_quality(time, x + time // 930 * 200, y, px_per_deg=30)
    assert quality.precision_rms_deg == pytest.approx(0.2, rel=0.03)
    assert quality.precision_sd_deg == pytest.approx(0.1 * 2**0.5, rel=0.03)
    assert quality.data_loss == 0 and np.isnan(quality.accuracy_deg)


def test_loss_counts_nulls_and_absent_rows():
    time, x = np.delete(np.arange(200) * 10, range(50, 70)), np.full(180, 130.0)
    x[:30] = np.nan
    quality = measure_quality(time, x, x + 10, px_per_deg=25, target=(100, 100))
    assert (quality.data_loss, quality.accuracy_deg) == pytest.approx((0.25, 2))
    assert measure_quality(time, x * np.nan, x, px_per_deg=25).data_loss == 1


def test_exclusion_gives_its_reasons():
    quality = Quality(0.4, 0.1, 0.1)
    assert Exclusion().reasons(quality) == []
    assert Exclusion(0.25, 0.5, 1).reasons(quality) == ["data loss of 40.0% is above 25.0%"]
