from pathlib import Path

import numpy as np
import pandas as pd
import phones
import pytest

import har_zoo
from har_zoo import HarZooError, timeline

DAY = phones.frame(["sitting", "running", "standing"], seconds=20)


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


def test_low_confidence_is_unknown(model):
    assert har_zoo.predict(DAY, model, min_confidence=1).activity.tolist() == ["unknown"]


def test_an_accelerometer_alone_at_a_low_rate_is_enough(model):
    spent = timeline.time_spent(har_zoo.predict(DAY[["time", *phones.ACC]][::8], model))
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
