"""Write the pages of docs/reference/ that are made from the code.

Run: make reference
"""

from pathlib import Path

from scripts.reference import pages

for name, text in pages().items():
    (Path(__file__).parents[2] / name).write_text(text, encoding="utf-8", newline="\n")
