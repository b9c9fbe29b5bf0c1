"""Eye tracking in BIDS 1.11: its names and tables, and how they are written.

See docs/reference/bids.md.

The reader is `relgaze.data.readers.bids`.
"""
