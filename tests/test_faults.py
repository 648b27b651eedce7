"""Real files that were once misread or refused, each held to the result that its index gives."""

import numpy as np
import pytest

import har_zoo
from har_zoo import HarZooError, read_recording
from har_zoo.recordings import read_labelled
from har_zoo.timeline import time_spent

# The rate, the seconds, whether there is a gyroscope, and the longest activity where it is known.
READ = {
    "actigraph_gt3x": (60, 81, False, None),
    "airpods": (50, 18, True, None),
    "arduino_monitor_stamps": (50, 30, True, "walking"),
    "axivity_cwa": (98.4, 105.3, True, None),
    "axivity_resampled": (100.7, 16, True, "walking"),
    "axivity_serial_days": (100, 60, False, "walking"),
    "burst_stamps": (50, 60, True, "walking"),
    "clock_steps_back": (50, 60, False, "walking"),
    "csv_gz": (30, 60, False, "walking"),
    "empatica_e4": (32, 120, False, None),
    "gaitmap_two_feet:left": (204.8, 7.8, True, None),  # no model knows a foot; its samples are checked below
    "geneactiv_bin": (60, 100, False, None),
    "geneactiv_csv": (50, 120, False, None),
    "geneactiv_sit_indoors": (50, 60, False, "still"),
    "long_format_walk": (50, 60, True, "walking"),
    "metawear_ios": (100.7, 16, True, "walking"),
    "phone_alone": (50, 20, True, "walking"),
    "phyphox_linear_and_gravity": (100.7, 16, True, "walking"),
    "phyphox_total_and_gravity": (100.7, 16, True, "walking"),
    "polar_folder": (51.7, 35, True, None),
    "step_counts_as_gyro": (100, 60, False, "walking"),
    "two_clock_columns": (50, 30, True, "walking"),
    "watch_export_folder": (100.8, 7, True, None),
    "watch_swimming": (100.8, 25, True, None),
    "witmotion_one": (50, 30, True, "walking"),
    "witmotion_two_devices:B": (50, 30, True, "walking"),
    "xsens_mt_walk": (120, 25, True, "walking"),
}
TIMELINES = {
    "idle_zeros_short": [(0, 30, "walking"), (70, 100, "walking")],
    "idle_zeros_long": [(0, 30, "walking"), (150, 180, "walking")],
    "dst_autumn_local": [(0, 30, "walking"), (30, 60, "running")],
    "dst_zone_name": [(0, 30, "walking"), (30, 60, "running")],
    "dst_autumn_overnight": [(0, 30, "still"), (3570, 3600, "walking"), (3600, 3630, "running")],
}
REFUSED = {
    "polar_magnetometer": "no acceleration",
    "phyphox_xls": "linear acceleration only",
    "witmotion_two_devices": "2 devices.*--device",
    "gaitmap_two_feet": "2 devices.*--device",
}


@pytest.fixture(scope="module")
def model():
    return har_zoo.load_pretrained("anywear_activity")


@pytest.fixture
def faults(real_recordings):
    return real_recordings / "faults"


@pytest.mark.parametrize("case", READ)
def test_read(faults, model, case):
    (rate, seconds, gyroscope, activity), (name, _, device) = READ[case], case.partition(":")
    recording = read_recording(faults / name, device=device)
    assert recording.measured_rate == pytest.approx(rate, rel=0.005) and recording.has_gyroscope == gyroscope
    assert recording.seconds == pytest.approx(seconds, abs=0.3)
    assert 8 < np.median(np.linalg.norm(recording.x[..., :3], axis=2)) < 18
    if activity:
        assert time_spent(har_zoo.predict(recording, model)).index[0] == activity


def test_the_chosen_foot_has_its_own_samples(faults):
    raw = np.loadtxt(next((faults / "gaitmap_two_feet").glob("*.csv")), delimiter=",", skiprows=2)
    for device, columns in (("left", raw[:, 1:7]), ("right", raw[:, 7:])):
        (segment,) = read_recording(faults / "gaitmap_two_feet", device=device).segments
        times = raw[0, 0] + np.arange(len(segment.values)) / 50
        expected = np.transpose([np.interp(times, raw[:, 0], column) for column in columns.T])
        expected *= np.repeat([1, np.pi / 180], 3)
        # What is left is the heel strike's ringing, which the anti-alias filter takes out.
        assert (np.median(np.abs(segment.values - expected), axis=0) < 0.1 * expected.std(axis=0)).all()


@pytest.mark.parametrize("case", TIMELINES)
def test_timelines(faults, model, case):
    rows = har_zoo.predict(faults / case, model)
    assert rows.activity.tolist() == [activity for _, _, activity in TIMELINES[case]]
    np.testing.assert_allclose(rows[["start_s", "end_s"]], [row[:2] for row in TIMELINES[case]], atol=1.5)


@pytest.mark.parametrize("case", REFUSED)
def test_refused(faults, case):
    with pytest.raises(HarZooError, match=REFUSED[case]):
        read_recording(faults / case)


def test_a_watch_changes_nothing_and_a_sensors_file_finds_its_sibling(faults):
    phone = read_recording(faults / "phone_alone").x
    np.testing.assert_array_equal(read_recording(faults / "phone_and_watch_standardised").x, phone)
    assert read_recording(next((faults / "metawear_ios").glob("*Accelerometer.csv"))).has_gyroscope


def test_labels(faults):
    wisdm = read_labelled(faults / "wisdm_v1_text/raw.txt", columns="user,activity,timestamp,x,y,z")
    assert len(wisdm.classes) == len(set(wisdm.subject)) == 3
    assert len(read_labelled(faults / "annotation_column").classes) == 3
    assert read_labelled(faults / "sensorlog_own_guess").classes == ["backhand", "forehand"]
