"""Writes look-alikes of phone exports from the simulator."""

from pathlib import Path

import numpy as np
import pandas as pd

from har_zoo.datasets.simulated import simulate

ACC, GYRO = ["acc_x", "acc_y", "acc_z"], ["gyro_x", "gyro_y", "gyro_z"]


def frame(gaits=("walking",), seconds=8, rate=100, subject=1):
    values = np.vstack([simulate(gait, subject, seconds, rate) for gait in gaits]).astype(float).round(5)
    return pd.DataFrame(np.c_[np.arange(len(values)) / rate, values], columns=["time", *ACC, *GYRO])


def sensor_logger(folder, data, platform="android", standardised=False, gravity_file=True):
    folder = Path(folder)
    folder.mkdir(parents=True)
    acc = data[ACC].to_numpy() * (-1 if platform == "ios" and not standardised else 1)
    gravity = np.tile(acc.mean(axis=0), (len(acc), 1))
    tables = {"Accelerometer": acc - gravity, "Gyroscope": data[GYRO].to_numpy(), "Magnetometer": acc * 4}
    if platform == "android":
        tables["TotalAcceleration"] = acc
    else:
        tables |= {"Gravity": gravity} if gravity_file else {"AccelerometerUncalibrated": acc / 9.80665}
    for name, values in tables.items():
        clocks = {"time": 1772572097310447600 + (data.time * 1e9).astype(int), "seconds_elapsed": data.time + 0.2}
        pd.DataFrame(clocks | dict(zip("zyx", values.T[::-1]))).to_csv(folder / f"{name}.csv", index=False)
    (folder / "Metadata.csv").write_text(
        f"version,platform,standardisation\n3,{platform},{str(standardised).lower()}\n"
    )
    (folder / "Annotation.csv").touch()
    return folder
