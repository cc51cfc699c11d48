"""Streaming readers for agents' transcripts. A file's content chooses its reader."""

from troth.capture.transcripts.batches import Batch, Problem, SessionInfo
from troth.capture.transcripts.files import read
from troth.capture.transcripts.folders import find, host_folders, in_host_folder

__all__ = ["Batch", "Problem", "SessionInfo", "find", "host_folders", "in_host_folder", "read"]
