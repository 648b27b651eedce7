import numpy as np
import pytest

from har_zoo import signal
from har_zoo.signal import Stream


def tone(times, hertz):
    return np.sin(2 * np.pi * hertz * times)[:, None]


@pytest.mark.parametrize("seed", range(20))
def test_a_slow_tone_survives_any_rate_jitter_and_order(seed):
    rng = np.random.default_rng(seed)
    rate = rng.uniform(17, 400)
    times = 1000 + (np.arange(int(10 * rate)) + rng.uniform(-0.15, 0.15, int(10 * rate))) / rate
    times = rng.permutation(np.r_[times, times[::7]])
    ((start, values),) = signal.align([Stream(times, tone(times, 2))], 50)
    expected = tone(start + np.arange(len(values)) / 50, 2)
    assert len(values) > 490
    assert np.abs(values - expected)[8:-8].max() < 0.04


@pytest.mark.parametrize("rate", [100, 128, 200, 500])
def test_what_is_too_fast_is_filtered_not_folded(rate):
    times = np.arange(10 * rate) / rate
    assert np.abs(signal.align([Stream(times, tone(times, 40))], 50)[0].values[20:-20]).max() < 0.03


@pytest.mark.parametrize("count", [1, 7, 300, 301])
@pytest.mark.parametrize("factor", [2, 3, 8])
def test_decimation_is_scipys(factor, count):
    from scipy.signal import resample_poly

    fine = np.random.default_rng(count).normal(size=(count, 3)) + 9
    np.testing.assert_allclose(signal._decimated(fine, factor), resample_poly(fine, 1, factor, padtype="edge"))


def test_the_right_rate_passes_through_exactly():
    values = np.random.default_rng(0).normal(size=(999, 3)).astype("f4")
    np.testing.assert_array_equal(signal.align([Stream.even(values, 50)], 50)[0].values, values)


@pytest.mark.parametrize("seed", range(20))
def test_no_segment_covers_a_gap_in_either_sensor(seed):
    rng = np.random.default_rng(seed)
    holes, streams = [], []
    for rate in (50, 83):
        times = rng.uniform(0, 1) + np.arange(60 * rate) / rate
        for start in rng.uniform(0, 60, 4):
            times = times[(times < start) | (times > start + 1)]
            holes.append(start + 0.5)
        streams.append(Stream(times, times[:, None]))
    segments = signal.align(streams, 50)
    assert sum(len(values) for _, values in segments) > 48 * 50
    for start, values in segments:
        assert not any(start < hole < start + len(values) / 50 for hole in holes)
        np.testing.assert_allclose(values[:, 0], values[:, 1], atol=0.1)


def test_the_rate_is_not_biased_by_rounded_times():
    assert signal.measure_rate(np.round(np.arange(800) / 80, 3)) == pytest.approx(80, abs=0.05)
