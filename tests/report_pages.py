"""Reading a report without a browser."""

import json
import re
from pathlib import Path


def page_data(path):
    """What the page's script is given."""
    page = Path(path).read_text(encoding="utf-8")
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
