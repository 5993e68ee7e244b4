"""foveate record"""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from foveate.cli.console import say, show
from foveate.core.errors import UsageError

if TYPE_CHECKING:
    from foveate.record.summary import Summary
    from foveate.record.trial_order import Plan


def record(
    study: Path,
    /,
    *,
    subject: str,
    tracker: str | None = None,
    address: str | None = None,
    plan: Annotated[bool, Parameter(negative="")] = False,
    correct_display: Annotated[bool, Parameter(negative="")] = False,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
    open_page: Annotated[bool, Parameter(name="--open")] = True,
) -> int:
    """Show a study's stimuli to one viewer and record their gaze. Run it again to resume.

    Parameters
    ----------
    study
        The study's folder. Its study.toml has the screen and the protocol.
    subject
        The viewer's id, such as s01.
    tracker
        gazepoint, mouse, or one that you have installed. By default, the study's, or gazepoint.
    address
        Where the tracker is. For gazepoint, 127.0.0.1:4242 by default.
    plan
        Only print this viewer's order of stimuli, as CSV.
    correct_display
        Only give this viewer's recording the centimetres and distance now in study.toml.
    port
        The page's port; any free one by default.
    open_page
        Open the page in a browser, when run from a terminal on a desktop.
    """
    from foveate.record.trial_order import Plan

    planned = Plan.of(study, subject)
    if correct_display:
        if plan:
            raise UsageError("Give --plan or --correct-display, not both.")
        _correct(planned)
        return 0
    if "protocol" not in planned.settings.model_fields_set:
        say("study.toml has no [protocol], so it is Kim's.")
    if plan:
        _print(planned)
        return 0

    from foveate.record.app import create_app
    from foveate.record.session import FinishedError, open_session
    from foveate.record.summary import Summary
    from foveate.server.browser import opened_privately
    from foveate.server.loopback import serving, wait_for

    try:
        with open_session(planned, tracker, address) as session:
            if session.history.awaits_rating:
                say(f"Resuming with the rating of trial {session.history.next_number - 1}.")
            elif session.history.outcomes:
                say(f"Resuming at trial {session.history.next_number} of {len(planned.trials)}.")
            with serving(create_app(session), port) as page:
                try:
                    show(f"Open {page} on the viewer's screen.")
                    sys.stdout.flush()
                    say("Press Ctrl-C to stop. The same command resumes.")
                    with opened_privately(page, open_page):
                        wait_for(session.ended)
                finally:
                    # While the server can still tell the viewer's page.
                    is_ended = session.ended.is_set()
                    session.fail("the command was stopped")
    except FinishedError as finished:
        summary = Summary.of(planned)
        # After a broken last trial, the user has been told to run the command again.
        if summary.ends_broken:
            say(f"{finished} Nothing is left to record.")
            return _summarise(summary)
        raise UsageError(
            f"{finished} The data are ready in {planned.path}, which is never overwritten. A new "
            "viewer needs a new --subject."
        ) from None
    if is_ended and session.failure:
        say(f"Stopped: {session.failure}.")
    status = _summarise(Summary.of(planned))
    return 128 + signal.SIGINT if not is_ended else 1 if session.failure else status


def _correct(plan: "Plan") -> None:
    from foveate.record.display_correction import correct_display

    before, now = correct_display(plan)
    change = "already" if now == before else f"in place of {before}"
    show(f"{plan.path} has {now}, {change}.")


def _print(plan: "Plan") -> None:
    from foveate.io.csv_writer import rows_as_csv

    rows = [
        {"trial": n, "stimulus": t.stimulus, "practice": str(t.is_practice).lower(), "mesh": t.mesh}
        for n, t in enumerate(plan.trials, 1)
    ]
    columns = list(rows[0]) if any(trial.mesh for trial in plan.trials) else list(rows[0])[:-1]
    show("\n".join(rows_as_csv(columns, rows).decode().splitlines()))


def _summarise(summary: "Summary") -> int:
    for notice in summary.notices:
        say(notice)
    show(summary.result)
    return 0 if summary.is_ready else 1
