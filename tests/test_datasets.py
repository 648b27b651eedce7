import hashlib
import http.server
import shutil
import threading
from dataclasses import replace

import numpy as np
import publishers
import pytest

from har_zoo import HarZooError, datasets, signal
from har_zoo.datasets import cache

RATES = {"dsads": 25, "pamap2": 100, "hhar": 100, "opportunity": 30, "mobiact": 200}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "data"


@pytest.mark.parametrize("name", publishers.WRITERS)
def test_each_layout_gives_the_contract(name, root):
    publishers.WRITERS[name](root)
    data = datasets.load(name)
    assert data.x.shape[1:] == (128, 6) and data.x.dtype == np.float32
    expected_classes = {"walking", "sitting"} | {"pamap2": {"watching_tv"}, "realworld": {"upstairs"}}.get(name, set())
    assert {data.classes[c] for c in data.y} == expected_classes
    assert sorted(set(data.subject % 100)) == [1, 2, 3]
    for gait in publishers.GAITS:
        rate = RATES.get(name, 50)
        written = publishers.truth(gait, 1, rate, 15 if name == "dsads" else publishers.SECONDS)
        expected = signal.align([signal.Stream.even(written, rate)], 50)[0].values[:128]
        first = data.x[(data.subject % 100 == 1) & (data.y == data.classes.index(gait))][0]
        assert np.abs(first - expected).mean() < 0.04


def test_other_rates_lengths_steps_and_sensors(root):
    publishers.dsads(root)
    data = datasets.load("dsads", "left_leg", rate=25, length=125, step=125, sensors=("mag", "acc"))
    assert data.x.shape == (18, 125, 6)
    np.testing.assert_allclose(data.x[..., :3] * 20, data.x[..., 3:], atol=1e-3)


def test_dsads_leaks_are_removed(root):
    publishers.dsads(root, subjects=(4, 8), activities=[("walking", 17)])
    path = root / "dsads/data/a17/p4/s02.txt"
    rows = np.loadtxt(path, delimiter=",")
    rows[100:] = 0
    publishers.save(path, rows)
    data = datasets.load("dsads", rate=25, length=125, step=125)
    assert data.subject.tolist() == [4, 4]
    assert data.x.any(axis=2).all()


def test_realworld_gaps_parts_and_absent_files(root):
    publishers.realworld(root, subjects=(4,))
    assert np.bincount(datasets.load("realworld").y)[:2].tolist() == [8, 16]
    assert np.bincount(datasets.load("realworld", "shin").y)[0] == 5
    with pytest.raises(HarZooError, match="no gapless run"):
        datasets.load("realworld", "head")
    assert len(datasets.load("realworld", "head", sensors="acc")) == 16


def test_hhar_phones_worn_together_are_cut_at_the_same_time(root):
    publishers.hhar(root, subjects=(1,), seconds=30)
    train, _, test = datasets.load("hhar").split("time")
    assert len(set(train.device)) == 2  # the third has no gyroscope
    assert not {window.tobytes() for window in train.x} & {window.tobytes() for window in test.x}


def test_archives_are_read_even_when_nested(root, tmp_path):
    publishers.pamap2(tmp_path / "source")
    inner = shutil.make_archive(str(tmp_path / "inner"), "zip", tmp_path / "source/pamap2")
    (root / "pamap2").mkdir(parents=True)
    (root / "pamap2/download.zip").write_bytes(
        publishers.zipped({"PAMAP2_Dataset.zip": (tmp_path / inner).read_bytes()})
    )
    assert len(datasets.load("pamap2")) == 72


def test_the_cache_is_used_and_notices_changes_and_damage(root, tmp_path, monkeypatch):
    publishers.uci(root)
    parses, parse = [], cache.resample_runs
    monkeypatch.setattr(cache, "resample_runs", lambda *arguments: parses.append(1) or parse(*arguments))
    assert len(datasets.load("uci")) == len(datasets.load("uci")) == 48 and len(parses) == 1
    publishers.uci(root, subjects=(1, 2))
    assert len(datasets.load("uci")) == 32
    (stored,) = (tmp_path / "cache/parsed").iterdir()
    stored.write_bytes(stored.read_bytes()[:500])
    assert len(datasets.load("uci")) == 32 and len(parses) == 3


def test_an_unwritable_cache_costs_only_time(root, tmp_path):
    publishers.uci(root)
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert len(datasets.load("uci")) == 48


def test_mistakes_are_named(root):
    publishers.uci(root)
    with pytest.raises(HarZooError, match="Did you mean 'motionsense'"):
        datasets.load("motionsens")
    with pytest.raises(HarZooError, match="Choose from: waist"):
        datasets.load("uci", "wrist")
    with pytest.raises(HarZooError, match="signed agreement.*Put its files"):
        datasets.load("mobiact")
    (root / "hapt/RawData/acc_exp01_user01.txt").write_text("1 2\n")
    with pytest.raises(HarZooError, match="acc_exp01_user01.txt is not in the publisher's format"):
        datasets.load("uci")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Points UCI at a server on loopback. The path asked for picks how it behaves."""
    publishers.uci(tmp_path / "source")
    archive = (tmp_path / shutil.make_archive(str(tmp_path / "uci"), "zip", tmp_path / "source/hapt")).read_bytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = b"<html>Sign in</html>" if "portal" in self.path else archive
            self.send_response(404 if "absent" in self.path else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:1000] if "cut" in self.path else body)

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def point(name, sha256=None):
        url = f"http://127.0.0.1:{server.server_port}/{name}.zip"
        digest = hashlib.sha256(archive).hexdigest() if name == "whole" else sha256
        monkeypatch.setitem(datasets.DATASETS, "uci", replace(datasets.DATASETS["uci"], url=url, sha256=digest))
        if name == "offline":
            server.shutdown()
            server.server_close()

    yield point
    server.shutdown()
    server.server_close()


def test_a_download_shows_progress_and_loads(served, capsys):
    served("whole")
    assert len(datasets.load("uci")) == 48
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "sha256"), [("cut", None), ("portal", None), ("absent", None), ("other", "0" * 64), ("offline", None)]
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(served, root, name, sha256):
    served(name, sha256)
    with pytest.raises(HarZooError, match=rf"Get http.*{name}.zip and put it in .*hapt"):
        datasets.load("uci")
    assert not list((root / "hapt").iterdir())


@pytest.mark.parametrize(
    ("name", "position", "windows", "subjects"),
    [("uci", None, 10411, 30), ("motionsense", None, 21539, 24), ("dsads", "torso", 34427, 8)],
)
def test_real_datasets(real_data, name, position, windows, subjects):
    data = datasets.load(name, position)
    assert (len(data), len(set(data.subject))) == (windows, subjects)
    still = data.only(["standing"]).x[..., :3].mean(axis=1)
    assert np.median(np.linalg.norm(still, axis=1)) == pytest.approx(9.81, abs=0.4)
