"""A linear-chain conditional random field over the lines of a screen. See docs/models/crf.md."""

from relgaze.models.crf.model import KernelCRF, LinearCRF

__all__ = ["KernelCRF", "LinearCRF"]
