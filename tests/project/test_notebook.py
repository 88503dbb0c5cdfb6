"""The tutorial runs in a real kernel, and shows tables and figures."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "examples" / "tutorial.ipynb"


@pytest.mark.data("natsound165", "nh2015")
def test_the_tutorial_runs(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # so none of the user's own kernels is taken
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(TUTORIAL, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code), "a stored output would go stale"
    NotebookClient(notebook, timeout=300).execute()

    nbformat.write(notebook, "executed.ipynb")
    shown = [output.get("data", {}) for cell in code for output in cell.outputs]
    tables = [data["text/html"] for data in shown if "text/html" in data]
    assert len(tables) == 5
    assert "best layer" in tables[0]
    assert "verdict" in tables[2]
    assert sum("image/png" in data for data in shown) == 4
    assert not [
        output for cell in code for output in cell.outputs if "Warning" in output.get("text", "")
    ]
    assert "pitch-net" in Path("report/table.tex").read_text()
