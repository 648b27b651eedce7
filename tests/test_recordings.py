import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import phones
import pyarrow as pa
import pytest
from phones import ACC, GYRO
from pyarrow import parquet

from har_zoo import HarZooError, read_recording
from har_zoo.recordings import files, read_labelled, read_unlabelled, tables

CLEAN = phones.frame()
G, DEGREES = 9.80665, 180 / np.pi
STAMPS = pd.Timestamp("2024-03-01 23:59:56") + pd.to_timedelta((CLEAN.time * 1000).round(), "ms")


def text(data=CLEAN, **options):
    return data.to_csv(index=False, lineterminator="\n", **options)


def scaled(acc=1.0, gyro=1.0):
    return CLEAN * np.r_[1, [acc] * 3, [gyro] * 3]


def named(data, *names):
    return data.set_axis([name.format(axis) for name in names for axis in ("xyz" if "{}" in name else "t")], axis=1)


def stamped(pattern, cut=None):
    return text(CLEAN.assign(time=STAMPS.dt.strftime(pattern).str[:cut]))


def read(content, name="r.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_recording(name, verbose=False, **options)


def assert_clean(recording, tolerance=2e-3):
    np.testing.assert_allclose(recording.x, read_recording(CLEAN, verbose=False).x, atol=tolerance)


LINES = text().splitlines(keepends=True)
SAME_SIGNAL = {
    "semicolons and decimal commas": text(sep=";", decimal=","),
    "tabs": text(sep="\t"),
    "spaces": text(sep=" "),
    "spaces after commas": text().replace(",", ", "),
    "quoted decimal commas": text(decimal=","),
    "unicode minus": text(sep=";", decimal=",").replace("-", "−"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "byte order mark and CRLF": text().replace("\n", "\r\n").encode("utf-8-sig"),
    "carriage returns": text().replace("\n", "\r"),
    "windows-1252": text(named(scaled(gyro=DEGREES), "Time (s)", "Acc {} (m/s²)", "Gyro {} (°/s)")).encode("cp1252"),
    "title rows": "sep=,\nMy walk, Monday\n\n# 100 Hz\n" + text(),
    "empty rows": "".join([*LINES[:1], "\n", *LINES[1:90], ",,,,,,\n\n", *LINES[90:], "\n\n"]),
    "a repeated header and a footer": "".join([*LINES[:300], LINES[0], *LINES[300:], "End of file\n"]),
    "trailing commas": text().replace("\n", ",\n"),
    "upper case": text().upper(),
    "no header": "".join(LINES[1:]),
    "other column order": text(CLEAN[CLEAN.columns[::-1]]),
    "an index column": CLEAN.to_csv(),
    "a row of units": "".join([LINES[0], "s,g,g,g,deg/s,deg/s,deg/s\n", text(scaled(1 / G, DEGREES), header=False)]),
    "a row of dashes under the header": "".join([LINES[0], "-,-,-,-,-,-,-\n", *LINES[1:]]),
    "full-width digits": "".join([*LINES[:9], LINES[9].replace("1", "１"), *LINES[10:]]),
    "units as suffixes": text(named(scaled(1000 / G, DEGREES), "time_s", "acc_{}_mg", "gyro_{}_dps")),
    "g and degrees, unstated": text(scaled(1 / G, DEGREES)),
    "milliseconds": text(CLEAN.assign(time=(CLEAN.time * 1000).round())),
    "unix seconds": text(CLEAN.assign(time=CLEAN.time + 1.7e9)),
    "unix nanoseconds": text(CLEAN.assign(time=STAMPS.astype("datetime64[ns]").astype("int64"))),
    "ISO with a zone": stamped("%Y-%m-%dT%H:%M:%S.%f+02:00"),
    "day first": stamped("%d.%m.%Y %H:%M:%S.%f"),
    "month first, 12 hours": stamped("%m/%d/%Y %I:%M:%S.%f %p"),
    "a clock that passes midnight": stamped("%H:%M:%S:%f", -3),
    "a clock in tenths": stamped("%H:%M:%S:%f", -5),
    "a clock in whole seconds": stamped("%Y-%m-%d %H:%M:%S"),
    "date and time apart": text(CLEAN.assign(time=STAMPS.dt.strftime("%H:%M:%S.%f"), date=STAMPS.dt.date)),
    "newest first": text(CLEAN[::-1]),
    "shuffled": text(CLEAN.sample(frac=1, random_state=0)),
    "every row twice": text(pd.concat([CLEAN, CLEAN])),
    "no last line break": text().rstrip(),
    "a last row cut short": text() + "8.0,1.2",
    "a last value cut short": text() + "8.0,90,90,90,9,9,9",
    "physics toolbox": "\n" + text(named(scaled(1 / G), "time", "gF{}", "w{}").assign(ax=0, ay=0, az=0)),
    "sensorlog": text(
        named(
            scaled(-1 / G),
            "accelerometerTimestamp_sinceReboot(s)",
            "accelerometerAcceleration{}(G)",
            "gyroRotation{}(rad/s)",
        )
    ),
    "xsens, over its counter's end": text(
        named(
            scaled(1, DEGREES).assign(time=(CLEAN.time * 1e6 - 3e6).round() % 2**32),
            "SampleTimeFine",
            "Acc_{}",
            "Gyr_{}",
        )
    ),
    "actigraph": "--- Created By ActiGraph at 100 Hz ---\n"
    + text(named(scaled(1 / G, DEGREES)[ACC + GYRO], "Accelerometer {}", "Gyroscope {}")),
}


@pytest.mark.parametrize("variant", SAME_SIGNAL)
def test_the_same_signal_saved_another_way(variant):
    assert_clean(read(SAME_SIGNAL[variant]))


def test_the_contract_and_the_summary(capsys):
    recording = read_recording(phones.frame(rate=50))
    np.testing.assert_allclose(recording.x[1], phones.frame(rate=50).to_numpy()[64:192, 1:], atol=1e-5)
    assert capsys.readouterr().err.startswith("DataFrame: plain format; 8.0 s at 50.0 Hz; acceleration in m/s2")


def test_parquet_and_a_datetime_index():
    CLEAN.assign(time=STAMPS).to_parquet("r.parquet")
    assert_clean(read_recording("r.parquet"))
    assert_clean(read_recording(CLEAN[ACC + GYRO].set_index(pd.DatetimeIndex(STAMPS))))


@pytest.mark.parametrize(
    "export",
    [{}, {"platform": "ios"}, {"platform": "ios", "standardised": True}, {"platform": "ios", "gravity_file": False}],
)
def test_sensor_logger_folders_and_zips(export):
    folder = phones.sensor_logger("outer/walk", CLEAN, **export)
    assert_clean(read_recording(folder))
    assert_clean(read_recording(shutil.make_archive("walk", "zip", "outer")))


def test_sensors_are_aligned_by_their_own_clocks():
    Path("p").mkdir()
    named(CLEAN[["time", *ACC]], "Time (s)", "{} (m/s^2)").to_csv("p/Accelerometer.csv", index=False)
    named(CLEAN[["time", *ACC]] * [1, 0, 0, 0], "Time (s)", "{} (m/s^2)").to_csv(
        "p/Linear Accelerometer.csv", index=False
    )
    named(CLEAN[["time", *GYRO]][100::2], "Time (s)", "{} (rad/s)").to_csv("p/Gyroscope.csv", index=False)
    ((start, values),) = read_recording("p").segments
    assert start == 1
    np.testing.assert_allclose(values[:, 3:], CLEAN[GYRO][100::2], atol=1e-4)
    np.testing.assert_allclose(values[20:-20, :3], read_recording(CLEAN).segments[0].values[70:-20, :3], atol=1e-3)


def test_short_holes_are_bridged_and_long_ones_split():
    data = phones.frame(seconds=20)
    recording = read_recording(data.drop([*range(300, 320), *range(900, 1200)]))
    assert [(start, len(values)) for start, values in recording.segments] == [(0, 450), (12, 400)]
    assert "1 gap(s)" in recording.summary


def test_a_missing_or_dying_gyroscope_costs_no_time():
    dying = CLEAN.copy()
    dying.loc[200:, GYRO] = np.nan
    for recording in map(read_recording, (CLEAN[["time", *ACC]], dying)):
        assert recording.seconds == 8 and not recording.has_gyroscope and not recording.x[..., 3:].any()


def test_a_gyroscope_that_lacks_an_axis_is_left_out_and_named():
    recording = read(text(CLEAN.drop(columns="gyro_y")))
    assert not recording.has_gyroscope and "gyroscope left out (it has no y column)" in recording.summary


def test_options_override_each_part():
    odd = text(scaled(-1000 / G, DEGREES).assign(time=np.arange(800)).set_axis(list("abcdefg"), axis=1))
    options = {"columns": "t,ax,ay,az,gx,gy,gz", "acc_unit": "mg", "gyro_unit": "deg/s", "signs": "ios"}
    assert_clean(read(odd, rate=100, **options))
    assert read(odd, time_unit="ms", max_gap=1, **options | {"rate": 200}).seconds == 4
    with pytest.raises(HarZooError, match="Unknown acc unit"):
        read(odd, acc_unit="furlongs")


REFUSED = {
    "no gravity": text(CLEAN.assign(**(CLEAN[ACC] - CLEAN[ACC].mean()))),
    "raw counts": text(scaled(16384 / G).round()),
    "too slow": text(CLEAN[::20]),
    "shorter than a window": text(CLEAN[:200]),
    "--rate": text(CLEAN[ACC]),
    "--time-unit": text(CLEAN.assign(time=np.arange(800))),
    "--acc-unit": text(named(scaled(1 / G), "time", "acc {} (m/s^2)", "gyro {}")),
    "ruined": text(scaled(1e9)),
    "no acceleration columns": text(CLEAN[["time", *GYRO]]),
    "starts again": text(pd.concat([CLEAN, phones.frame(["running"])])),
    "not numbers": text(CLEAN.assign(acc_y=CLEAN.acc_y.astype(str) + " ms")),
    "beyond any sensor": text(CLEAN.assign(acc_y=CLEAN.acc_y.mask(CLEAN.index == 5, 1e9))),
    "column names but": text().replace(".", ","),
    "too coarse": stamped("%Y-%m-%d %H:%M:00"),
    "not a text file": bytes(range(256)) * 9,
    "no table": "",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(cause):
    with pytest.raises(HarZooError, match=f"Cannot read r.csv: .*{cause}"):
        read(REFUSED[cause])


@pytest.mark.filterwarnings("error")
def test_a_value_that_overflows_is_refused():
    with pytest.raises(HarZooError, match="beyond any sensor"):
        read("".join([*LINES[:50], "0.49,1e30,0,0,0,0,0\n", *LINES[51:]]))


def test_damaged_parquet_pages_and_metadata_are_refused():
    whole = CLEAN.to_parquet()
    parquet.write_table(pa.table(CLEAN).replace_schema_metadata({"pandas": "{"}), "notes.parquet")
    for damaged in (whole[:4] + b"\xff" * 40 + whole[44:], Path("notes.parquet").read_bytes()):
        with pytest.raises(HarZooError, match="damaged"):
            read(damaged, "r.parquet")


def test_two_rows_far_apart_are_refused():
    with pytest.raises(HarZooError, match="too slow"):
        read(text(CLEAN[::700]), time_unit="s")


def test_size_limits_and_broken_archives(monkeypatch):
    archive = shutil.make_archive("walk", "zip", phones.sensor_logger("walk", CLEAN))
    with pytest.raises(HarZooError, match="damaged"):
        read(Path(archive).read_bytes()[:-50], "cut.zip")
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 1000)
    for source in (archive, "walk"):
        with pytest.raises(HarZooError, match="limit"):
            read_recording(source)


@pytest.mark.parametrize("seed", range(150))
def test_damaged_files_are_read_or_refused_but_never_crash(seed):
    rng = np.random.default_rng(seed)
    content = list(SAME_SIGNAL.values())[seed % len(SAME_SIGNAL)]
    content = bytearray(content.encode() if isinstance(content, str) else content)
    junk = [b'"', b"\n", b",", b";", b"\0", b"\xff", b"1e999", b"-", b":", b"nan", b"9" * 30, b"(", b" ", b""]
    for _ in range(rng.integers(1, 6)):
        at = int(rng.integers(rng.choice([60, 300, len(content)])))
        content[at : at + int(rng.choice([0, 1, 5, 100]))] = junk[rng.integers(len(junk))]
    try:
        x = read(bytes(content)).x
    except HarZooError as error:
        assert str(error).startswith("Cannot read r.csv")
    else:
        assert x.shape[1:] == (128, 6) and np.isfinite(x).all()


def test_a_folder_per_activity_with_files_exports_and_zips():
    for gait in ("walking", "sitting"):
        phones.sensor_logger(f"mine/{gait}/export", phones.frame([gait]))
        phones.frame([gait], subject=2).to_csv(f"mine/{gait}/plain.csv", index=False)
        shutil.make_archive(f"mine/{gait}/zipped", "zip", phones.sensor_logger(gait, phones.frame([gait], subject=3)))
    data = read_labelled("mine")
    assert data.classes == ["sitting", "walking"] and np.bincount(data.subject).tolist() == [5] * 6
    assert len(read_unlabelled("mine")) == 30
    with pytest.raises(HarZooError, match="holds 4 recordings"):
        read_recording("mine")


def test_people_are_taken_from_paths_or_a_column():
    for person in (1, 2):
        for gait in ("walking", "sitting"):
            Path(f"mine/subject{person}/{gait}").mkdir(parents=True)
            phones.frame([gait], subject=person).to_csv(f"mine/subject{person}/{gait}/a.csv", index=False)
    data = read_labelled("mine")
    assert data.classes == ["sitting", "walking"] and set(data.subject) == {"1", "2"}

    one, other = (phones.frame(["walking", "running", "sitting"], subject=subject) for subject in (1, 2))
    one = one.assign(person="p", label=np.repeat(["Walk", None, "sit "], 800))
    pd.concat([one, other.assign(person="q", label=one.label.str.lower())]).to_csv("all.csv", index=False)
    data = read_labelled("all.csv")
    assert data.classes == ["sit", "walk"] and set(data.subject) == {"p", "q"} and len(data) == 20
    assert data.only(["sit"]).x.std(axis=1).max() < 1


def test_real_exports_are_read_or_refused_as_their_index_says(real_recordings):
    index = pd.read_csv(real_recordings / "exports/index.csv")
    causes = {
        "no gravity": "gravity",
        "ruined": "ruined",
        "too slow": "too slow",
        "counts": "counts",
        "shorter": "shorter than a window",
        "no acceleration": "no acceleration",
        "ask": "--rate",
    }
    for case, rows in index.groupby(index.path.str.split("/").str[:2].str.join("/")):
        path, expected = real_recordings / "exports" / case, rows.expect.iloc[0]
        if expected == "read":
            recording = read_recording(path)
            assert recording.measured_rate == pytest.approx(float(rows.rate_hz.iloc[0]), rel=0.02), case
            assert recording.seconds == pytest.approx(rows.seconds.min(), abs=1), case
            assert 6 < np.median(np.linalg.norm(recording.x[..., :3], axis=2)) < 18, case
        else:
            with pytest.raises(HarZooError, match=next(causes[word] for word in causes if word in expected)):
                read_recording(path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_single_row_with_no_header_is_refused_without_a_warning():
    Path("one.csv").write_text("1782846755815750100,5.05,-0.78,-0.03,0.19")
    with pytest.raises(HarZooError):
        read_recording("one.csv")
