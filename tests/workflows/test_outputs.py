import pandas as pd

from relgaze.workflows.outputs import write_predictions


def test_text_cannot_become_a_spreadsheet_formula(tmp_path):
    table = pd.DataFrame({"item": ["=1+1", "@a", "-1", "-a", None, "é"], "sentence": -3})
    write_predictions(table, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert lines == ["item,sentence", "'=1+1,-3", "'@a,-3", "-1,-3", "'-a,-3", ",-3", "é,-3"]
