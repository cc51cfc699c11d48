"""Streaming readers for agents' transcripts. A file's content chooses its reader."""

from troth.capture.host_folders import find, host_folders, in_host_folder
from troth.capture.transcripts.batches import Batch, Problem, SessionInfo
from troth.capture.transcripts.files import read

__all__ = ["Batch", "Problem", "SessionInfo", "find", "host_folders", "in_host_folder", "read"]
