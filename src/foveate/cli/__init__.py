"""The command line. It only translates to and from the library, which it imports when needed."""

import os
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, MissingArgumentError

from foveate.cli import demo, fit, fixations, init, predict, record, render, score, serve, simplify
from foveate.cli.console import answer_ctrl_c, progress_bars, say
from foveate.core.errors import UsageError, explain
from foveate.core.version import __version__
from foveate.runtime.threads import tune_process

app = App(
    name="foveate",
    help="Predict where people look on images and 3D meshes, and check it against eye tracking.",
    version=__version__,
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
COMMANDS: list[Callable[..., int]] = [
    demo.demo,
    predict.predict,
    render.render,
    record.record,
    init.init,
    fixations.fixations,
    score.score,
    fit.fit,
    simplify.simplify,
    serve.serve,
]
for order, command in enumerate(COMMANDS):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 when done, 1 when some input failed, and 2 for a wrong call."""
    if arguments is None:
        tune_process()
        answer_ctrl_c()
    call = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with progress_bars():
            call = [*call[1:], "--help"] if call[:1] == ["help"] else call
            return int(app(call, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        say(f"Error: {_wrong_call(error)}")
        return 2
    except KeyboardInterrupt:
        say("Stopped. Finished files are whole, and a batch resumes if you run it again.")
        return 130
    except Exception as error:
        if os.environ.get("FOVEATE_DEBUG"):
            raise
        say(f"Error: {explain(error)}")
        return 2 if isinstance(error, UsageError) else 1


def _wrong_call(error: CycloptsError) -> str:
    command = " ".join(["foveate", *(error.command_chain or ())])
    unknown = [token for token in error.unused_tokens or () if token.startswith("--")]
    # cyclopts reports an option as missing before the misspelling that caused it.
    is_misspelt = unknown and isinstance(error, MissingArgumentError)
    return f"{f'Unknown option: {unknown[0]}. ' if is_misspelt else ''}{error} See {command} --help"
