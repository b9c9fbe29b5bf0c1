"""Tell from a reader's eye movements which sentences were relevant to them."""

from importlib.metadata import version

__version__ = version("relgaze")
