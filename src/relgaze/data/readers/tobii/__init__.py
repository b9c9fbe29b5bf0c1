"""Tobii's files: the exports of Pro Lab and Studio, and samples saved from the SDK."""

from relgaze.data.readers.tobii.columns import is_export
from relgaze.data.readers.tobii.exports import read_export
from relgaze.data.readers.tobii.sdk import is_sdk_dump, read_sdk_dump

__all__ = ["is_export", "is_sdk_dump", "read_export", "read_sdk_dump"]
