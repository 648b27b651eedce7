"""Writes small datasets in each publisher's layout, with its quirks, from the simulator."""

import io
import zipfile

import numpy as np
import pandas as pd

from har_zoo.contract import GRAVITY
from har_zoo.datasets.simulated import simulate

SECONDS = 12
GAITS = ("walking", "sitting")


def truth(gait, subject, rate=50, seconds=SECONDS):
    return simulate(gait, subject, seconds, rate).astype(float)


def save(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_csv(path, **{"index": False, "header": False, "float_format": "%.5f"} | options)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def uci(root, subjects=(1, 2, 3), seconds=SECONDS):
    folder, labels, n = root / "hapt/RawData", [], 50 * seconds
    for user in subjects:
        rows = np.vstack([truth(gait, user, 50, seconds) for gait in (*GAITS, "running")])
        save(folder / f"acc_exp{user:02}_user{user:02}.txt", rows[:, :3] / GRAVITY, sep=" ")
        save(folder / f"gyro_exp{user:02}_user{user:02}.txt", rows[:, 3:], sep=" ")
        labels += [(user, user, code, i * n + 1, (i + 1) * n) for i, code in enumerate((1, 4, 7))]  # 7: a transition
    save(folder / "labels.txt", labels, sep=" ")


def motionsense(root, subjects=(1, 2, 3), seconds=SECONDS):
    for subject in subjects:
        for gait, trial in zip(GAITS, ("wlk_7", "sit_5")):
            rows = truth(gait, subject, 50, seconds)
            gravity = np.tile([0.0, -1.0, 0.0], (len(rows), 1))
            parts = {
                "gravity": gravity,
                "rotationRate": rows[:, 3:],
                "userAcceleration": -rows[:, :3] / GRAVITY - gravity,
            }
            columns = {f"{name}.{axis}": part[:, i] for name, part in parts.items() for i, axis in enumerate("xyz")}
            save(root / f"motionsense/A_DeviceMotion_data/{trial}/sub_{subject}.csv", columns, header=True, index=True)
    (junk := root / "motionsense/__MACOSX/A_DeviceMotion_data/wlk_7").mkdir(parents=True)
    (junk / "._sub_1.csv").write_bytes(b"\0\5\26")


def dsads(root, subjects=(1, 2, 3), activities=(("walking", 9), ("sitting", 1)), segments=3):
    for subject in subjects:
        for gait, code in activities:
            rows = truth(gait, subject, 25, 5 * segments)
            rows = np.tile(np.c_[rows, rows[:, :3] / 20], 5)
            for index, segment in enumerate(np.split(rows, segments), 1):
                save(root / f"dsads/data/a{code:02}/p{subject}/s{index:02}.txt", segment)


def wisdm(root, subjects=(1, 2, 3)):
    for subject in subjects:
        for device in ("phone", "watch"):
            for sensor, first, rate in (("accel", 0, 50), ("gyro", 3, 25)):
                lines = [
                    f"{1600 + subject},{letter},{round((start + i / rate) * 1e9)},{x:.5f},{y:.5f},{z:.5f};\n"
                    for gait, letter, start in zip(GAITS, "AD", (252_207, 90_000))
                    for i, (x, y, z) in enumerate(truth(gait, subject)[:: 50 // rate, first : first + 3])
                ]
                path = root / f"wisdm/wisdm-dataset/raw/{device}/{sensor}/data_{1600 + subject}_{sensor}_{device}.txt"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("".join(lines) * (2 if subject == 1 else 1))  # rows that occur twice


def pamap2(root, subjects=(1, 2, 3), seconds=SECONDS):
    for subject in subjects:
        for part, gait, code in (("Protocol", "walking", 4), ("Protocol", "sitting", 2), ("Optional", "standing", 9)):
            signal = truth(gait, subject, 100, seconds)
            block = np.c_[
                np.full(len(signal), 30), signal[:, :3], signal[:, :3] * 0, signal[:, 3:], signal[:, :3], signal[:, :4]
            ]
            block[100:103] = np.nan  # a drop-out
            rows = np.c_[
                code * 1000 + np.arange(len(block)) / 100,
                np.full(len(block), code),
                np.full(len(block), np.nan),
                np.tile(block, 3),
            ]
            unlabelled = rows[-1] + np.outer(np.arange(1, 400), np.eye(54)[0] / 100) - np.eye(54)[1] * code
            path = root / f"pamap2/PAMAP2_Dataset/{part}/subject{100 + subject}.dat"
            save(path, np.vstack([rows, unlabelled]), sep=" ", na_rep="NaN", mode="a")


def hhar(root, subjects=(1, 2, 3), seconds=SECONDS):
    for prefix, devices in (("Phones", ("nexus4_1", "s3_1", "samsungold_1")), ("Watch", ("gear_1",))):
        for sensor, first in (("accelerometer", 0), ("gyroscope", 3)):
            frames = []
            for subject in subjects:
                for device in devices[: 2 if first else 3]:  # samsungold has no gyroscope
                    for start, (gait, label) in enumerate(
                        (("walking", "walk"), ("running", "null"), ("sitting", "sit"))
                    ):
                        values = truth(gait, subject, 100, seconds)[:, first : first + 3]
                        times = 1424696631913248572 + (start * seconds * 100 + np.arange(len(values))) * 10**7
                        order = np.r_[0:50, 49, 60:70, 50:60, 70 : len(values)]  # repeats, and runs backwards
                        frames.append(pd.DataFrame({
                            "Index": order, "Arrival_Time": 0, "Creation_Time": times[order],
                            **dict(zip("xyz", values[order].T)), "User": "abcdefghi"[subject - 1],
                            "Model": device[:-2], "Device": device, "gt": label,
                        }))  # fmt: skip
            save(root / f"hhar/Activity recognition exp/{prefix}_{sensor}.csv", pd.concat(frames), header=True)


def realworld(root, subjects=(1, 2, 3), seconds=SECONDS):
    def table(gait, subject, first, hole=False):
        values = truth(gait, subject, 50, seconds)[:, first : first + 3]
        frame = pd.DataFrame({"id": 1, "attr_time": 1435993159409 + 20 * np.arange(len(values))})
        frame[["attr_x", "attr_y", "attr_z"]] = values
        return frame.drop(range(200, 330) if hole else []).to_csv(index=False)

    for subject in subjects:
        (folder := root / f"realworld/proband{subject}/data").mkdir(parents=True)
        for short, long, first in (("acc", "acc", 0), ("gyr", "Gyroscope", 3)):
            for gait in GAITS:
                members = {
                    f"{long}_{gait}_{p}.csv": table(gait, subject, first, p == "shin") for p in ("waist", "shin")
                }
                members |= (
                    {f"acc_{gait}_head.csv": table(gait, subject, 0)} if not first else {}
                )  # its gyroscope is absent
                (folder / f"{short}_{gait}_csv.zip").write_bytes(zipped(members | {"readMe": "about"}))
            parts = {
                f"{short}_climbingup_{n}_csv.zip": zipped(
                    {f"{long}_climbingup{tag}_waist.csv": table("upstairs", subject, first)}
                )
                for n, tag in ((1, ""), (2, "_2"))
            }
            (folder / f"{short}_climbingup_csv.zip").write_bytes(zipped(parts))


def opportunity(root, subjects=(1, 2, 3)):
    for subject in subjects:
        signal = np.vstack([truth(gait, subject, 30) for gait in ("walking", "running", "sitting")])
        rows = np.zeros((len(signal), 250))
        rows[:, 0], rows[:, 243] = np.arange(len(rows)) * 1000 / 30, np.repeat([2, 0, 4], len(rows) // 3)
        for start in (37, 50, 63, 76, 89):
            rows[:, start : start + 9] = np.c_[signal[:, :3] / 0.0098, signal[:, 3:] * 1000, signal[:, :3] * 50]
        rows[:, 34:37] = rows[40, 1:243] = np.nan
        save(
            root / f"opportunity/OpportunityUCIDataset/dataset/S{subject}-ADL1.dat",
            rows,
            sep=" ",
            na_rep="NaN",
            float_format="%.0f",
        )


def mobiact(root, subjects=(1, 2, 3), seconds=SECONDS):
    for subject in subjects:
        signal = np.vstack([truth(gait, subject, 200, seconds) for gait in ("walking", "standing", "sitting")])
        frame = pd.DataFrame(signal, columns=[f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"])
        frame.insert(0, "rel_time", np.arange(len(frame)) / 200)
        frame.insert(0, "timestamp", np.arange(len(frame)))
        frame = frame.assign(azimuth=0, pitch=0, roll=0, label=np.repeat(["WAL", "LYI", "SIT"], len(frame) // 3))
        kept = (np.random.default_rng(0).random(len(frame)) < 0.8) | (frame.index % (200 * seconds) == 0)  # irregular
        save(root / f"mobiact/Annotated Data/SCH/SCH_{subject}_1_annotated.csv", frame[kept], header=True)


WRITERS = {w.__name__: w for w in (uci, motionsense, dsads, wisdm, pamap2, hhar, realworld, opportunity, mobiact)}
