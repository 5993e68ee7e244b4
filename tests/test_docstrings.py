"""Public names have examples that run, and say what they return. `fv` and `np` are given."""

import doctest
import inspect
import re
from functools import cached_property

import numpy as np
import pytest
from matplotlib import pyplot

import foveate as fv

PUBLIC = {name: getattr(fv, name) for name in fv.__all__ if name != "plot"} | {
    f"plot.{name}": getattr(fv.plot, name) for name in fv.plot.__all__
}
each_name = pytest.mark.parametrize("name", PUBLIC)


def functions(public):
    """The function itself, or a class's public methods and properties, inherited ones too."""
    if not inspect.isclass(public):
        return [public]
    found = []
    for name in dir(public):
        member = inspect.getattr_static(public, name)
        if isinstance(member, property | cached_property):
            member = member.fget if isinstance(member, property) else member.func
        member = inspect.unwrap(member)
        if (
            name[0] != "_"
            and inspect.isfunction(member)
            and member.__module__.startswith("foveate")
        ):
            found.append(member)
    return found


@each_name
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    assert ">>>" in (PUBLIC[name].__doc__ or ""), "it has no example"
    runner, said = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False), []
    for one in dict.fromkeys([PUBLIC[name], *functions(PUBLIC[name])]):
        names = {"fv": fv, "np": np}
        test = doctest.DocTestParser().get_doctest(one.__doc__ or "", names, one.__name__, None, 0)
        runner.run(test, out=said.append)
        pyplot.close("all")
    assert not runner.failures, "".join(said)


@each_name
def test_nothing_returns_any(name):
    for function in functions(PUBLIC[name]):
        returned = str(function.__annotations__.get("return", "Any"))
        assert not re.search(r"(^|\| |Optional\[)(typing\.)?Any\b", returned), function.__qualname__
