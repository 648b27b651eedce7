import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import keras
import matplotlib
import numpy as np
import pandas as pd
import phones
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import har_zoo
from har_zoo import HarZooError, timeline
from har_zoo.datasets.simulated import simulate
from har_zoo.recordings import Recording, read_unlabelled, scratch
from har_zoo.signal import Segment, cut_windows, window_starts
from har_zoo.timeline import classification, plots, prediction, wear, windows

DAY = phones.frame(["sitting", "running", "standing"], seconds=20)


def brisk(day):
    """Simulated running bounces half as hard as real running, so only its gyroscope tells it from walking."""
    running = day.time.between(20, 40, "left")
    acc = day.loc[running, phones.ACC]
    day = day.copy()
    day.loc[running, phones.ACC] = 2 * acc - acc.mean()
    return day


def dated(data, start):
    return data.assign(time=pd.Timestamp(start) + pd.to_timedelta((data.time * 1e6).round(), "us"))


@pytest.fixture(scope="module")
def model():
    return har_zoo.load_pretrained("anywear_activity")


def test_segments_are_merged_and_leave_gaps_uncovered(model):
    rows = har_zoo.predict(DAY.drop(range(4600, 5000)), model, min_confidence=0)
    assert list(rows) == ["start_s", "end_s", "activity", "confidence"]
    assert rows.activity.iloc[[0, -2, -1]].tolist() == ["still"] * 3 and "running" in set(rows.activity)
    assert rows.end_s.iloc[0] == pytest.approx(20, abs=2)
    assert (rows.end_s.iloc[-2], rows.start_s.iloc[-1], rows.end_s.iloc[-1]) == (45.98, 50, 59.98)
    assert (rows.start_s.to_numpy()[1:] >= rows.end_s.to_numpy()[:-1]).all() and (rows.end_s > rows.start_s).all()


def test_the_shipped_export_is_the_keras_model(model, wearers):
    light, x = classification.quickest_classifier("anywear_activity"), wearers.x[::7][:37]
    assert not isinstance(light, keras.Model) and (light.classes, light.window_shape) == (model.classes, (128, 6))
    for some in (x, x[:1], x * [1, 1, 1, 0, 0, 0]):
        expected = classification.class_probabilities(model, some)
        np.testing.assert_allclose(classification.class_probabilities(light, some), expected, atol=2e-4)


def test_the_ready_classifier_needs_no_keras():
    phones.frame(["running"], seconds=10).to_csv("run.csv", index=False)
    code = "import sys, har_zoo.cli; sys.modules['keras'] = sys.modules['tensorflow'] = None; har_zoo.cli.main()"
    done = subprocess.run([sys.executable, "-c", code, "predict", "run.csv"], capture_output=True, text=True)
    assert done.returncode == 0 and "running" in done.stdout and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("given", "settled"),
    [("aa??bb", "aaabbb"), ("a?b", "abb"), ("a?-?b", "aa-bb"), ("a?a", "a?a"), ("a???b", "a???b"), ("?a?", "?a?")],
)
def test_only_a_changeover_loses_its_unknown(given, settled):
    activity = np.array(["ab?-".index(letter) for letter in given])
    prediction._settle_changeovers(activity, unknown=2)
    assert "".join("ab?-"[number] for number in activity) == settled


def test_low_confidence_is_unknown(model):
    assert har_zoo.predict(DAY, model, min_confidence=1).activity.tolist() == ["unknown"]


def test_an_accelerometer_alone_at_a_low_rate_is_enough(model):
    spent = timeline.time_spent(har_zoo.predict(brisk(DAY)[["time", *phones.ACC]][::8], model))
    assert spent["still"] == pytest.approx(40, abs=4) and spent.index[1] == "running"


def test_an_encoder_is_refused_with_a_classifiers_name():
    with pytest.raises(HarZooError, match="no head.*anywear_activity"):
        har_zoo.predict(DAY, "anywear")


def test_a_model_that_needs_a_gyroscope_says_so(wearers):
    own = har_zoo.finetune(har_zoo.load_pretrained("anywear"), wearers.draw(3))
    with pytest.raises(HarZooError, match="no gyroscope"):
        har_zoo.predict(DAY[["time", *phones.ACC]], own)


def test_names_stay_text_in_a_spreadsheet():
    timeline.write_timeline(pd.DataFrame([(0, 1, "=1+1", 0.5), (1, 2, "a-b", 0.5)], columns=timeline.COLUMNS), "t.csv")
    assert Path("t.csv").read_text().splitlines()[1:] == ["0,1,'=1+1,0.5", "1,2,a-b,0.5"]


def test_real_phones(real_recordings, model):
    import phone_recordings

    assert np.mean([row["right"] for row in phone_recordings.judge(model, real_recordings / "labelled")]) >= 0.9


def test_clock_times_follow_the_existing_columns_and_days_end_at_local_midnight(model):
    rows = har_zoo.predict(dated(DAY, "2024-04-03 21:59:30Z"), model, timezone="Europe/Berlin")
    assert list(rows) == ["start_s", "end_s", "activity", "confidence", "start", "end"]
    assert str(rows.start[0]) == "2024-04-03 23:59:30+02:00"
    np.testing.assert_allclose((rows.end - rows.start).dt.total_seconds(), rows.end_s - rows.start_s)
    days = har_zoo.summarise(rows)
    assert list(days) == ["date", "activity", "minutes"]
    assert days.groupby(days.date.astype(str)).minutes.sum().round(2).to_dict() == {
        "2024-04-03": 0.5,
        "2024-04-04": 0.5,
    }
    timeline.write_timeline(rows, "t.csv")
    pd.testing.assert_frame_equal(har_zoo.summarise(pd.read_csv("t.csv")), days)


def test_a_summary_counts_a_day_of_25_hours_and_keeps_names():
    start = pd.Timestamp("2023-10-28 23:00", tz="Europe/London")
    rows = pd.DataFrame({"start_s": 0, "end_s": [27 * 3600, 90], "activity": "not_worn", "recording": ["a", "b"]})
    days = har_zoo.summarise(rows.assign(start=[start, pd.NaT]))
    assert list(days) == ["recording", "date", "activity", "minutes"]
    assert days.minutes.tolist() == [60, 25 * 60, 60, 1.5] and pd.isna(days.date[3])


def test_no_row_spans_a_change_of_the_clock(model):
    data = dated(DAY, "2023-10-29 00:59:50Z")
    rows = har_zoo.predict(data.assign(time=data.time.dt.tz_convert("Europe/London").dt.tz_localize(None)), model)
    assert (str(rows.end[0]), str(rows.start[1])) == ("2023-10-29 02:00:00", "2023-10-29 01:00:00")
    assert rows.end_s[0] == rows.start_s[1] == 10


def lying(minutes, deviation_mg):
    noise = np.random.default_rng(0).normal(0, deviation_mg * 0.0098, (minutes * 3000, 3))
    return np.c_[noise + [0, 0, 9.81], np.zeros_like(noise)].astype(np.float32)


def recording_of(*segments):
    return Recording("r", [Segment(start, values) for start, values in segments], "", 50, True)


@pytest.mark.parametrize(
    ("segments", "periods"),
    [
        ([(0, lying(61, 10))], [[0, 3660]]),
        ([(0, lying(59, 3))], []),
        ([(0, lying(61, 16))], []),
        ([(0, lying(31, 3)), (1865, lying(31, 3))], [[0, 3725]]),
        ([(0, lying(31, 3)), (9000, lying(31, 3))], []),
    ],
)
def test_not_worn_is_an_hour_under_13_milli_g(segments, periods):
    assert wear.not_worn_periods(recording_of(*segments)).tolist() == periods


def test_a_table_is_not_worn_and_the_walks_around_it_are(model):
    walk = simulate("running", 1, 30, 50).astype(np.float32)
    rows = har_zoo.predict(recording_of((0, np.r_[walk, lying(62, 3), walk])), model)
    assert rows.activity.tolist() == ["running", "not_worn", "running"]
    assert [rows.start_s[1], rows.end_s[1]] == pytest.approx([30, 3750], abs=1.3)


def test_sparing_windows_in_a_long_recording_keeps_its_timeline(model, monkeypatch):
    recording, seen = har_zoo.read_recording(DAY), []
    whole = har_zoo.predict(recording, model)
    monkeypatch.setattr(windows, "MIN_WINDOWS_TO_SPARE", 0)
    original = classification.class_probabilities
    monkeypatch.setattr(classification, "class_probabilities", lambda m, x: seen.append(len(x)) or original(m, x))
    pd.testing.assert_frame_equal(har_zoo.predict(recording, model), whole, atol=0.03)
    assert sum(seen) < 0.8 * len(recording.x)


@pytest.mark.parametrize("length", [50, 256])
def test_the_window_is_the_models_own(length):
    encoder = keras.Sequential([keras.Input((length, 6)), keras.layers.GlobalAveragePooling1D()])
    own = har_zoo.classifier(encoder, ["a", "b"], hidden=0)
    rows = har_zoo.predict(DAY.drop(range(150, 300))[:1000], own)  # pieces of 1.5 s and 8.5 s
    assert (rows.start_s.iloc[0], rows.end_s.iloc[-1]) == (0 if length == 50 else 3, 11.48)
    live = har_zoo.LiveClassifier(own)
    events = phones.frame(rate=50).to_numpy()
    answers = [live.update(event[0], event[1:4], event[4:]) for event in events]
    assert answers.count(None) == length - 1


# Cutting into stretches


@st.composite
def troubled_files(draw):
    """A recording with any mixture of the faults that need rows on both sides of a cut."""
    rng, rate = np.random.default_rng(draw(st.integers(0, 999))), draw(st.sampled_from([20, 50, 83, 100, 208]))
    data = phones.frame(rng.permutation(["walking", "running", "sitting"]), seconds=8, rate=rate)
    clock = draw(st.sampled_from(["even", "jitter", "bursts", "coarse", "set back"]))
    data["time"] = {
        "even": data.time,
        "jitter": data.time + rng.uniform(-0.3, 0.3, len(data)) / rate,
        "bursts": data.index // 9 * 9 / rate + rng.uniform(0, 0.01, len(data))[data.index // 9],
        "coarse": np.floor(data.time),
        "set back": data.time - 2 * (data.time > 10),
    }[clock]
    for fault in sorted(draw(st.sets(st.sampled_from(list(FAULTS))))):
        at = int(rng.integers(3 * rate, len(data) - 5 * rate))
        data = FAULTS[fault](data, at, rate)
    return data


FAULTS = {
    "gap": lambda data, at, rate: pd.concat([data[:at], data[at + 2 * rate :]]),
    "zeros": lambda data, at, rate: data.assign(**data[phones.ACC].mul(abs(np.arange(len(data)) - at) > rate, axis=0)),
    "repeats": lambda data, at, rate: pd.concat([data[:at], data[at - 7 :]]),
    "late": lambda data, at, rate: pd.concat([data[:at], data[at + 3 : at + 5], data[at : at + 3], data[at + 5 :]]),
    "no gyroscope": lambda data, at, rate: data.drop(columns=phones.GYRO),
    "dates": lambda data, at, rate: dated(data, "2024-04-03 23:59:50"),
}


@seed(15)
@settings(max_examples=15, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data=troubled_files(), stretch=st.integers(150, 1500), batch=st.integers(3, 16))
def test_cutting_a_recording_into_stretches_never_changes_its_timeline(model, data, stretch, batch):
    data.to_csv("r.csv", index=False)
    whole = har_zoo.read_recording("r.csv")
    expected = har_zoo.predict(whole, model)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scratch, "STRETCH", stretch)
        patch.setattr(scratch, "IN_MEMORY_BYTES", 1000)
        patch.setattr(windows, "WINDOWS_AT_ONCE", batch)
        cut = har_zoo.read_recording("r.csv")
        rows = har_zoo.predict(cut, model)
    assert cut.summary == whole.summary
    np.testing.assert_allclose(cut.x, whole.x, atol=1e-5)
    pd.testing.assert_frame_equal(rows, expected, atol=0.0011, rtol=0)  # confidence is rounded to three places


def test_many_windows_to_pretrain_on_lie_on_disk(monkeypatch):
    DAY.to_csv("r.csv", index=False)
    in_memory = read_unlabelled("r.csv").x
    monkeypatch.setattr(scratch, "IN_MEMORY_BYTES", 1000)
    on_disk = read_unlabelled("r.csv").x
    np.testing.assert_array_equal(on_disk, in_memory)
    assert isinstance(on_disk, np.memmap) or isinstance(on_disk.base, np.memmap)


# Live use


@pytest.mark.parametrize("rate", [25, 83, 200])
def test_live_labels_are_those_of_predict_without_its_look_ahead(model, rate):
    data = phones.frame(["sitting", "running", "standing"], seconds=8, rate=rate)
    data = data.drop(range(12 * rate, 13 * rate))
    live, answers = har_zoo.LiveClassifier(model), []
    for event in data.to_numpy():
        live.update(event[0], gyro=event[4:])
        answers.append(live.update(event[0], acc=tuple(event[1:4])))
    assert answers[int(2.4 * rate)] is None and answers[int(13.5 * rate)] is None  # at the start, and after the gap
    expected = []
    for start, values in har_zoo.read_recording(data).segments:
        chances = model.predict(cut_windows(values, window_starts(len(values), 128, 64), 128), verbose=0)
        for last in range(len(chances)):
            recent = np.average(chances[max(0, last - 2) : last + 1], axis=0, weights=[1, 2, 3][-last - 1 :])
            expected.append((start + 2.7 + 1.28 * last, model.classes[recent.argmax()], recent.max()))
    for moment, activity, confidence in expected:
        answer = answers[np.searchsorted(data.time, moment, "right") - 1]
        assert answer[1] == pytest.approx(confidence, abs=0.05)
        assert answer[0] == (activity if answer[1] >= 0.4 else "unknown")


def test_live_takes_arrays_and_outlasts_its_gyroscope(model):
    live, events = har_zoo.LiveClassifier(model), brisk(DAY).to_numpy()
    assert live.update(events[:1500, 0], events[:1500, 1:4], events[:1500, 4:])[0] == "still"
    answers = [live.update(part[:, 0], part[:, 1:4]) for part in np.split(events[1500:3900], 24)]
    assert answers[-1][0] == "running"
    assert live.update(events[:100, 0], events[:100, 1:4]) is None  # the clock starts again
    assert live.update(1 + np.arange(183_000) / 50, lying(61, 3)[:, :3]) == ("not_worn", 1)


def test_live_refuses_what_it_cannot_use(model):
    live = har_zoo.LiveClassifier(model)
    with pytest.raises(HarZooError, match="x, y and z for each of 1"):
        live.update(0, (1, 2))
    with pytest.raises(HarZooError, match="in seconds"):
        live.update(DAY.time * 1000, DAY[phones.ACC])
    with pytest.raises(HarZooError, match="in g"):
        live.update(DAY.time, DAY[phones.ACC] / 9.81)


# Pictures


def test_an_activity_keeps_its_colour_whatever_else_is_in_the_picture():
    assert plots.colours_for(["walking"])["walking"] == plots.colours_for(["cycling", "a", "walking"])["walking"]
    colours = plots.colours_for(["walking", "unknown", *"abcdefghijklmnop"])
    assert len(set(colours.values())) == len(colours)


@pytest.mark.parametrize(("later", "labels"), [(0, ["09:00:30", "Wednesday"]), (2, ["Fri 2024-04-05", "12:00"])])
def test_pictures_show_clock_times_and_a_row_for_each_day(model, later, labels):
    data = dated(DAY.assign(time=DAY.time + later * 86_400 * (DAY.time > 30)), "2024-04-03 09:00")
    recording = replace(har_zoo.read_recording(data), name="$P_01$")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plots.plot_timeline(recording, har_zoo.predict(recording, model), "p.svg")
    assert all(label in Path("p.svg").read_text(encoding="utf-8") for label in [*labels, "$P_01$", "running"])


def test_the_readers_word_on_gravity_is_not_overruled(model):
    weak = phones.frame(["walking"]) * np.r_[1, [0.35] * 3, [1] * 3]
    assert len(har_zoo.predict(weak, model, gravity=True, acc_unit="m/s2"))
