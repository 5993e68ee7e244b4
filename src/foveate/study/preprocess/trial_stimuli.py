"""Which of a study's pictures each trial showed. Nothing is guessed: either the recording names
the picture, or study.toml says where to look."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from foveate.core.errors import InputError
from foveate.core.recording import Recording
from foveate.io.name_matching import Names
from foveate.study.preprocess.processed_recording import ProcessedTrial
from foveate.study.settings import RecordingSettings

Presentation = dict[str, Any]
"""A row of `Recording.showings`, with the `picture` that it means, or else why it is `left_out`.
`alias` is the entry of `rename` that led to the picture."""

FILE_NAME, LABEL, MESSAGES = "file name", "trial label", "messages"
UNNAMED = "the recording names no picture"
MISSING = "its picture is not among the stimuli"
_MOST_WORDS = 24


def match_presentations(
    recording: Recording, names: Names, chosen: RecordingSettings
) -> list[Presentation]:
    aliases = Names(chosen.rename)
    showings = _with_typed_names(recording, names, aliases, chosen)
    for showing in showings:
        typed, alias = showing["stimulus"], None
        try:
            picture = _picture(typed, names, recording.path) if typed else None
            if typed in chosen.rename or (typed and not picture):
                alias = _picture(typed, aliases, recording.path)
            picture = names.find(chosen.rename[alias], recording.path) if alias else picture
            reason = None if picture else MISSING if typed else UNNAMED
        except InputError as error:
            picture, reason = None, error.reason
        showing |= {"picture": picture, "left_out": reason, "alias": alias}
    together: dict[tuple[int, float], list[Presentation]] = {}
    for showing in showings:
        together.setdefault((showing["trial"], showing["onset_ms"]), []).append(showing)
    return [showing for group in together.values() for showing in _resolved(group)]


def exclude_namesakes(trials: Sequence[ProcessedTrial], names: Names, source: Path) -> None:
    """Leave out trials whose picture is missing, and matched only a namesake."""
    named = {t.named for t in trials if t.named and t.stimulus and not t.alias}
    try:
        found = names.match((name for name in sorted(named) if names.find(name, source)), source)
    except InputError as error:
        raise InputError(source, f"{error.reason} `rename` under [recordings] does that.") from None
    for trial in trials:
        if trial.named in found and not (trial.alias or found[trial.named]):
            trial.stimulus = trial.shown = trial.samples = None
            trial.left_out, trial.fixations = MISSING, pl.DataFrame()


def other_sources(recording: Recording, names: Names) -> dict[str, int]:
    """Each value of `stimulus_from` that would give some trials a picture, and how many."""
    found = {}
    variables = recording.variables["name"].unique(maintain_order=True)
    for source in *variables, MESSAGES, LABEL, FILE_NAME:
        showings = match_presentations(recording, names, RecordingSettings(stimulus_from=source))
        found[source] = len({showing["trial"] for showing in showings if showing["picture"]})
    return {source: trials for source, trials in found.items() if trials}


def _with_typed_names(
    rec: Recording, names: Names, aliases: Names, chosen: RecordingSettings
) -> list[Presentation]:
    source, trials = chosen.stimulus_from, rec.trials["trial"]
    if not (source or chosen.shown):
        return rec.showings.to_dicts()

    def mention(text: str) -> str | None:
        return _mentioned(text, aliases, rec.path) or _mentioned(text, names, rec.path)

    typed: Iterable[tuple[int, str | None]]
    if len(chosen.shown) > 1 and len(chosen.shown) != len(trials):
        raise InputError(
            rec.path, f"it has {len(trials)} trials, and study.toml lists {len(chosen.shown)} "
            "pictures as shown. List one for each trial.",
        )  # fmt: skip
    if chosen.shown or source is None:
        typed = ((trial, chosen.shown[trial % len(chosen.shown)]) for trial in trials)
    elif source.lower() == MESSAGES:
        return _from_messages(rec, mention)
    elif source.lower() == FILE_NAME:
        name = aliases.find(rec.path.name, rec.path) or mention(rec.path.name.partition(".")[0])
        typed = ((trial, name) for trial in trials)
    elif source.lower() == LABEL:
        typed = rec.trials.select("trial", "label").rows()
    else:
        noted = rec.variables.filter(pl.col("name").str.to_lowercase() == source.lower())
        typed = noted.select("trial", "value").rows()
    by_trial = dict(typed)
    rows = rec.showings.group_by("trial", maintain_order=True).agg(
        pl.all().sort_by(pl.col("offset_ms") - pl.col("onset_ms"), maintain_order=True).last()
    )
    return [row | {"stimulus": by_trial.get(row["trial"])} for row in rows.to_dicts()]


def _from_messages(rec: Recording, mention: Callable[[str], str | None]) -> list[Presentation]:
    """A message that mentions a picture shows it, until one mentions another."""
    texts = rec.messages["text"].drop_nulls().unique()
    texts = texts.filter(~texts.str.contains("^(!V TRIAL_VAR|var) "))
    meant = {text: mention(text) for text in texts}
    said: dict[int, list[tuple[float, str]]] = {}
    for trial, time_ms, text in rec.messages.iter_rows():
        earlier = said.setdefault(trial, [])
        if (name := meant.get(text)) and not (earlier and earlier[-1][1] == name):
            earlier.append((time_ms, name))
    showings = []
    for row in rec.showings.unique("trial", keep="first", maintain_order=True).to_dicts():
        mentions = said.get(row["trial"], [])
        if not mentions or (len(mentions) == 1 and row["onset_from"]):
            showings.append(row | {"stimulus": mentions[0][1] if mentions else None})
            continue
        start_ms, end_ms = rec.trials.select("start_ms", "end_ms").row(row["trial"])
        # Messages from before or after the recording name the picture but do not time it.
        onsets = [time if start_ms < time < end_ms else start_ms for time, _ in mentions]
        for onset_ms, (_, name) in zip(onsets, mentions, strict=True):
            showings.append(row | {
                "stimulus": name,
                "onset_ms": onset_ms,
                "offset_ms": min((later for later in onsets if later > onset_ms), default=end_ms),
                "onset_from": "its message" if onset_ms > start_ms else None,
            })  # fmt: skip
    return showings


def _picture(typed: str, names: Names, source: Path) -> str | None:
    """A message such as "show a.jpg" keeps the words before the name."""
    if found := names.find(typed, source):
        return found
    words = typed.split(" ")[-_MOST_WORDS:]
    # In "cat 2.jpg" the number is the end of a name, not the picture 2.jpg.
    is_file = re.fullmatch(r".*[^\W\d].*\.\w{3,4}", words[-1])
    endings = (" ".join(words[n:]) for n in range(1, len(words) - (not is_file)))
    return next(filter(None, (names.find(ending, source) for ending in endings)), None)


def _mentioned(text: str, names: Names, source: Path) -> str | None:
    """The picture with the longest name among runs of whole words, if only one is that long."""
    if text in names:
        return text
    words = list(re.finditer(r"[^\s_,;:=\"'/\\-]+", text))[:_MOST_WORDS]
    for length in range(len(words), 0, -1):
        runs = (text[a.start() : b.end()] for a, b in zip(words, words[length - 1 :], strict=False))
        found = set()
        for run in runs:
            # A bare number among other words may be anything.
            if length == len(words) or not run.isdigit():
                with suppress(InputError):
                    found.add(names.find(run, source))
        if found := found - {None}:
            return found.pop() if len(found) == 1 else None
    return None


def _resolved(together: list[Presentation]) -> list[Presentation]:
    """Of showings with one onset, those of the study's pictures, if each has a place of its own."""
    matched = list({s["picture"]: s for s in together if s["picture"]}.values())
    if len(matched) > 1 and not all(s["anchor"] in ("centre", "top_left") for s in matched):
        reason = (
            "it names several pictures at once. Say which counts, with stimulus_from under "
            "[recordings]"
        )
        return [matched[0] | {"picture": None, "left_out": reason}]
    return matched or together[:1]
