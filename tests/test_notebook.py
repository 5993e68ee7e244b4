"""The example notebook runs in a real kernel, from data frames to a figure and a report."""

import asyncio
from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLE = Path(__file__).parents[1] / "docs/example.ipynb"


def test_it_is_stored_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(EXAMPLE, 4).cells)


def test_it_runs_to_a_figure_and_a_report(tmp_path, monkeypatch):
    for name in "IPYTHONDIR", "JUPYTER_RUNTIME_DIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLE, 4)
    asyncio.run(
        NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).async_execute()
    )
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = [output.data for output in outputs if "data" in output]
    assert sum("image/png" in data for data in shown) >= 2
    assert any("These viewers are simulated" in data.get("text/html", "") for data in shown)
    (report,) = (tmp_path / "results").glob("*.html")
    assert "These viewers are simulated" in report.read_text("utf-8")
