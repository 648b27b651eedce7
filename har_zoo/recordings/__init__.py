"""App exports and plain sensor files, read into the input contract."""

from har_zoo.recordings.folders import read_labelled, read_unlabelled
from har_zoo.recordings.reader import read_recording
from har_zoo.recordings.recording import Options, Recording

__all__ = ["Options", "Recording", "read_labelled", "read_recording", "read_unlabelled"]
