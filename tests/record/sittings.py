"""Taking a session through its steps as its page would, with no browser."""

from foveate.record.clock import now_ms
from foveate.record.session import open_session
from foveate.record.trial_order import Plan


def seat(session):
    session.measure((800, 600))
    session.start_sitting("no browser", 16.7)
    session.calibrate()
    session.validate([], [])


def wait(session, span_ms=20):
    """Gives the time, once gaze up to it has come."""
    assert session.stream.wait_until(now_ms() + span_ms)
    return now_ms()


def begin(session):
    while not session.begin(session.history.next_number, now_ms()):
        pass


def show(session, is_whole=True, rating=2):
    begin(session)
    session.onset(now_ms())
    end_ms = wait(session)
    if is_whole:
        session.offset(end_ms)
        if rating:
            session.rate(rating, now_ms())


def record(study, trials, subject="s01", **options):
    with open_session(Plan.of(study, subject), **options) as session:
        seat(session)
        if session.history.awaits_rating:
            session.rate(1, now_ms())
        for _ in range(trials):
            show(session)
    return session.log.path


def retype(study, old, new):
    text = (study / "study.toml").read_text()
    assert old in text
    (study / "study.toml").write_text(text.replace(old, new))
