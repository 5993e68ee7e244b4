"""foveate record"""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from foveate.cli.console import say, show

if TYPE_CHECKING:
    from foveate.record.plan import Plan
    from foveate.record.session import Session

LATE_FRAMES = 2


def record(
    study: Path,
    /,
    *,
    subject: str,
    tracker: str | None = None,
    address: str | None = None,
    plan: Annotated[bool, Parameter(negative="")] = False,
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
    port
        The page's port; any free one by default.
    open_page
        Open the page in a browser, when run from a terminal on a desktop.
    """
    from foveate.record.plan import Plan

    planned = Plan.of(study, subject)
    if "protocol" not in planned.settings.model_fields_set:
        say("study.toml has no [protocol], so it is Kim's.")
    if plan:
        _print(planned)
        return 0

    from foveate.record.app import create_app
    from foveate.record.session import open_session
    from foveate.server.browser import opened_privately
    from foveate.server.loopback import serving, wait_for

    if planned.settings.display.is_assumed:
        say(f"No geometry was given, so angles come from {planned.settings.display}.")
    with open_session(planned, tracker, address) as session:
        if session.outcomes:
            say(f"Resuming at trial {session.next_number} of {len(planned.trials)}.")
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
    if is_ended and session.failure:
        say(f"Stopped: {session.failure}.")
    _summarise(session)
    return 128 + signal.SIGINT if not is_ended else 1 if session.failure else 0


def _print(plan: "Plan") -> None:
    from foveate.io.csv_writer import rows_as_csv

    rows = [
        {"trial": n, "stimulus": t.stimulus, "practice": str(t.is_practice).lower(), "mesh": t.mesh}
        for n, t in enumerate(plan.trials, 1)
    ]
    columns = list(rows[0]) if any(trial.mesh for trial in plan.trials) else list(rows[0])[:-1]
    show("\n".join(rows_as_csv(columns, rows).decode().splitlines()))


def _summarise(session: "Session") -> None:
    from foveate.core.viewers import LABELS
    from foveate.core.words import count

    for outcome in session.outcomes:
        which = f"Trial {outcome.trial.number} ({outcome.trial.stimulus})"
        if outcome.onset_ms is None or outcome.offset_ms is None:
            say(f"{which} is left out: {outcome.left_out}.")
            continue
        shown_ms, planned_ms = outcome.offset_ms - outcome.onset_ms, session.protocol.duration_ms
        if abs(shown_ms - planned_ms) > LATE_FRAMES * outcome.sitting.frame_ms:
            say(f"{which} lasted {shown_ms:.0f} ms, not {planned_ms:.0f}. Close other programs.")
    if warning := LABELS[session.viewers].warning:
        say(warning)
    kept = count(sum(not outcome.left_out for outcome in session.outcomes), "trial")
    if session.next_number <= len(session.plan.trials):
        show(f"{kept} so far. Run the same command to resume at trial {session.next_number}.")
    else:
        show(f"Recorded {kept} in {session.log.path}. Next: foveate score {session.plan.folder}")
