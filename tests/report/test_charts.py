from matplotlib.figure import Figure

from foveate.report import charts


def testa_legend_names_each_line_by_its_own_label_inany_panel():
    figure = Figure(layout="constrained")
    first, second = figure.subplots(2)
    first.plot([1], color="red", label="c")
    second.plot([1], color="blue", label="a")
    charts.legend(figure, ["a", "b", "c"])
    (legend,) = figure.legends
    pairs = zip(legend.get_texts(), legend.get_lines(), strict=True)
    assert {text.get_text(): line.get_color() for text, line in pairs}["c"] == "red"
    assert len(legend.get_texts()) == 2
