"""SR Research's EyeLink: ASC files, and EDF files by way of their ASC form."""

from relgaze.data.readers.eyelink.asc import is_asc, read_asc
from relgaze.data.readers.eyelink.edf import is_edf, read_edf

__all__ = ["is_asc", "is_edf", "read_asc", "read_edf"]
