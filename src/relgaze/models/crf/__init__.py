"""A linear-chain conditional random field over a screen's sentences. See docs/methods/models.md."""

from relgaze.models.crf.model import KernelCRF, LinearCRF

__all__ = ["KernelCRF", "LinearCRF"]
