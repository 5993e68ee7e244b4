"""Every tabular format that foveate knows, as data for `tabular`."""

import re
from dataclasses import replace

import polars as pl

from foveate.io.table_header import Columns
from foveate.io.trackers import data_viewer, gazepoint, psychopy, pupil_labs, smi
from foveate.io.trackers.sample_table import USUAL
from foveate.io.trackers.tabular import Format


def _is(role: str, *values: str) -> pl.Expr:
    return pl.col(role).str.contains(rf"(?i)^(?:{'|'.join(values)})(?:[.,]0+)?$")


def _has(role: str) -> pl.Expr:
    return pl.col(role).is_not_null()


def _number(role: str) -> pl.Expr:
    return pl.col(role).str.replace(",", ".").cast(pl.Float64, strict=False)


def _like(pattern: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern)]


def _xy(prefix: str, *headers: str) -> Columns:
    """An x and a y column, from headers with {} in place of the axis."""
    return {prefix + axis: [header.format(axis) for header in headers] for axis in "xy"}


def _each_eye(role: str, *headers: str) -> Columns:
    """A left and a right column, from headers with {eye} or {e} for the eye and {} for an axis."""
    return {
        f"{eye}_{name}": [header.format(name, eye=eye, e=eye[0]) for header in headers]
        for eye in ("left", "right")
        for name in (role.split())
    }


def _by_eye(role: str, *values: str) -> dict[str, pl.Expr]:
    return {eye: _is(eye + role, *values) for eye in ("left_", "right_")}


def _px(header: str) -> list[str]:
    return [f"{header} DACS px", f"{header} px", header]


_PRO_LAB_TRIALS: Columns = {
    "sensor": ["Sensor"],
    "subject": ["Participant name"],
    "recording": ["Recording name"],
    "stimulus": ["Presented Media name", "Presented Stimulus name"],
    "stimulus_label": ["Presented Stimulus name"],
    "screen_width": _px("Recording resolution width"),
    "screen_height": _px("Recording resolution height"),
    "message": ["Event"],
    "message_value": ["Event value"],
    "kind": ["Eye movement type"],
    "fixation": ["Eye movement type index"],
    "glasses": _like(r"gaze point 3d x.*"),
    **_each_eye("valid", "Validity {eye}"),
    **_each_eye("pupil", "Pupil diameter {eye} mm", "Pupil diameter {eye}"),
}
PRO_LAB = Format(
    "Tobii Pro Lab",
    required={
        "time": _like(r"recording timestamp( ?[\[(].*)?"),
        "gaze": [*_px("Gaze point X"), *_px("Gaze point left X"), *_px("Gaze point right X")],
    },
    optional={
        **_PRO_LAB_TRIALS,
        **_xy("", *_px("Gaze point {}")),
        **_each_eye("x y", *_px("Gaze point {eye} {}")),
        **_xy("fixation_", *_px("Fixation point {}")),
        **_xy("box_", *_px("Presented Media position {}")),
        "box_width": _px("Presented Media width"),
        "box_height": _px("Presented Media height"),
    },
    is_sample=(_is("sensor", "eye tracker"), ~_has("message")),
    is_lost=_by_eye("valid", "invalid"),
    is_fixation={"": _is("kind", "fixation")},
    is_head_camera=(_has("glasses"),),
)
PRO_LAB_ON_MEDIA = replace(
    PRO_LAB,
    required={"time": PRO_LAB.required["time"], **_xy("", "Gaze point {} MCS norm")},
    optional={**_PRO_LAB_TRIALS, **_xy("fixation_", "Fixation point {} MCS norm")},
    frame="stimulus_fraction",
)

_STUDIO_TRIALS: Columns = {
    "number": ["GazePointIndex", "Number"],
    "subject": ["ParticipantName"],
    "recording": ["RecordingName"],
    "stimulus": ["MediaName", "StimuliName"],
    "resolution": ["RecordingResolution"],
    "message": ["StudioEvent", "Event"],
    "message_value": ["StudioEventData", "Descriptor"],
    "fixation": ["FixationIndex"],
    **_each_eye("valid", "Validity{eye}"),
    **_each_eye("pupil", "Pupil{eye}"),
}
_STUDIO_BOX: Columns = {
    **_xy("box_", "MediaPos{} ADCSpx", "MediaPos{}"),
    "box_width": ["MediaWidth"],
    "box_height": ["MediaHeight"],
}
STUDIO = Format(
    "Tobii Studio",
    required={
        "time": ["RecordingTimestamp"],
        "gaze": [f"GazePoint{eye}X ADCSpx" for eye in ("", "Left", "Right")],
    },
    optional={
        **_STUDIO_TRIALS,
        **_STUDIO_BOX,
        **_xy("", "GazePoint{} ADCSpx"),
        **_each_eye("x y", "GazePoint{eye}{} ADCSpx"),
    },
    units={"time": "ms"},
    is_sample=(_has("number"), _has("left_valid"), ~_has("message")),
    # Above 1, the tracker has lost the eye or cannot tell which it is.
    is_lost=_by_eye("valid", "2", "3", "4"),
)
STUDIO_ON_MEDIA = replace(
    STUDIO,
    required={"time": ["RecordingTimestamp"], **_xy("", "GazePoint{} MCSpx")},
    optional={**_STUDIO_TRIALS, **_xy("fixation_", "FixationPoint{} MCSpx")},
    frame="stimulus_px",
)
OLD_STUDIO = replace(
    STUDIO,
    required={"time": ["Timestamp"], "gaze": ["GazePointX", "GazePointXLeft", "GazePointXRight"]},
    optional={
        **_STUDIO_TRIALS,
        **_STUDIO_BOX,
        **_xy("", "GazePoint{}"),
        **_each_eye("x y", "GazePoint{}{eye}"),
    },
)
OLD_STUDIO_FIXATIONS = Format(
    "Tobii Studio fixations",
    required={
        "start": ["Timestamp"],
        "duration": ["FixationDuration"],
        **_xy("fixation_", "MappedFixationPoint{}"),
    },
    optional={"stimulus": ["StimuliName"]},
    frame="stimulus_px",
)

PSYCHOPY = Format(
    "PsychoPy Tobii log",
    required={"time": ["TimeStamp"], **_each_eye("x y", "GazePoint{}{eye}")},
    optional={
        "message": ["Event"],
        **_each_eye("valid", "Validity{eye}"),
        **_each_eye("pupil", "Pupil{eye}"),
    },
    frame="window",
    units={"time": "ms"},
    is_sample=(~_has("message"),),
    is_lost=_by_eye("valid", "0"),
    clock_restarts=True,
    rewrite=psychopy.as_one_table,
)

SMI_SAMPLES = Format(
    "SMI samples",
    required={
        "time": ["Time"],
        "type": ["Type"],
        "gaze": [f"{eye} POR X px" for eye in "LRB"],
    },
    optional={
        "label": ["Trial"],
        **_xy("", "B POR {} px"),
        **_each_eye("x y", "{e} POR {} px"),
        **_each_eye("pupil", "{e} Mapped Diameter mm", "{e} Pupil Diameter mm", "{e} Dia X px"),
        **_each_eye("kind", "{e} Event Info"),
        "kind": ["B Event Info"],
    },
    units={"time": "us"},
    is_sample=(_is("type", "smp"),),
    is_blink={"": _is("kind", "blink"), **_by_eye("kind", "blink")},
    finish=smi.add_messages,
)
_INTAKE = ("fixation", "visual intake")
BEGAZE = Format(
    "SMI BeGaze raw data",
    required={
        "time": ["RecordingTime ms"],
        "gaze": [f"Point of Regard {eye} X px" for eye in ("Binocular", "Left", "Right")],
    },
    optional={
        "subject": ["Participant"],
        "label": ["Trial"],
        "stimulus": ["Stimulus"],
        "group": ["Category Group"],
        "kind": ["Category Binocular"],
        "fixation": ["Index Binocular"],
        **_xy("", "Point of Regard Binocular {} px"),
        **_each_eye("x y", "Point of Regard {eye} {} px"),
        **_each_eye("pupil", "Pupil Diameter {eye} mm"),
        **_each_eye("kind", "Category {eye}"),
        **_each_eye("fixation", "Index {eye}"),
    },
    is_sample=(_is("group", "eye"),),
    is_blink={"": _is("kind", "blink"), **_by_eye("kind", "blink")},
    is_fixation={"": _is("kind", *_INTAKE), **_by_eye("kind", *_INTAKE)},
    is_head_camera=(_is("kind", "visual intake"),),
)

GAZEPOINT = Format(
    "Gazepoint",
    required={"time": _like(r"time(\(.*\))?"), "gaze": ["BPOGX", "LPOGX", "RPOGX", "FPOGX"]},
    optional={
        "label": ["MEDIA_ID"],
        "stimulus": ["MEDIA_NAME"],
        "counter": ["CNT"],
        "message": ["USER"],
        "valid": ["BPOGV"],
        "blink": ["BKID"],
        "fixation": ["FPOGID"],
        "fixating": ["FPOGV"],
        "start": ["FPOGS"],
        **_xy("", "BPOG{}"),
        **_xy("fixation_", "FPOG{}"),
        **_each_eye("x y", "{e}POG{}"),
        **_each_eye("valid", "{e}POGV"),
        **_each_eye("pupil", "{e}PMM", "{e}PD"),
    },
    frame="screen_fraction",
    units={"time": "s", "start": "s"},
    is_lost={"": _is("valid", "0"), **_by_eye("valid", "0")},
    is_blink={"": _number("blink") > 0},
    is_fixation={"": _is("fixating", "1")},
    clock_restarts=True,
    finish=gazepoint.finish,
)

_CLOUD: Columns = {"recording": ["recording id"], "label": ["section id"]}
_CLOUD_TIMES: Columns = {"start": ["start timestamp ns"], "end": ["end timestamp ns"]}
PUPIL_CLOUD = Format(
    "Pupil Labs gaze",
    required={"time": ["timestamp ns"], **_xy("", "gaze {} px")},
    optional={**_CLOUD, "fixation": ["fixation id"], "blink": ["blink id"], "worn": ["worn"]},
    frame="camera",
    is_lost={"": _is("worn", "0", "false")},
    is_blink={"": _has("blink")},
    finish=pupil_labs.finish,
)
PUPIL_CLOUD_FIXATIONS = Format(
    "Pupil Labs fixations",
    required={**_CLOUD_TIMES, **_xy("fixation_", "fixation {} px")},
    optional={**_CLOUD, "duration": ["duration ms"]},
    frame="camera",
    finish=pupil_labs.finish,
)
PUPIL_CORE = Format(
    "Pupil Core gaze",
    required={"time": ["gaze_timestamp"], **_xy("", "norm_pos_{}")},
    optional={"confidence": ["confidence"]},
    frame="camera",
    units={"time": "s"},
    # The threshold that Pupil Labs advises.
    is_lost={"": _number("confidence") < 0.6},
    y_is_up=True,
    finish=pupil_labs.finish,
)
PUPIL_CORE_FIXATIONS = Format(
    "Pupil Core fixations",
    required={
        "start": ["start_timestamp"],
        "duration": ["duration"],
        **_xy("fixation_", "norm_pos_{}"),
    },
    optional={"id": ["fixation_id"]},
    frame="camera",
    units={"start": "s"},
    # On a surface, a fixation is listed again for every frame of the video.
    is_sample=(pl.col("id").is_first_distinct(),),
    y_is_up=True,
    finish=pupil_labs.finish,
)
_ON_SURFACES = [
    replace(
        PUPIL_CLOUD,
        required={"time": ["timestamp ns"], **_xy("", "gaze position on surface {} normalized")},
        frame="stimulus_fraction",
    ),
    replace(
        PUPIL_CLOUD,
        required={"time": ["timestamp ns"], **_xy("", "gaze position in reference image {} px")},
        frame="stimulus_px",
    ),
    replace(
        PUPIL_CLOUD_FIXATIONS,
        required={**_CLOUD_TIMES, **_xy("fixation_", "fixation {} normalized")},
        frame="stimulus_fraction",
    ),
    replace(
        PUPIL_CLOUD_FIXATIONS,
        required={**PUPIL_CLOUD_FIXATIONS.required, "on": ["fixation detected in reference image"]},
        frame="stimulus_px",
    ),
    replace(
        PUPIL_CORE,
        required={"time": ["gaze_timestamp"], **_xy("", "{}_norm")},
        frame="stimulus_fraction",
    ),
    replace(
        PUPIL_CORE_FIXATIONS,
        required={**PUPIL_CORE_FIXATIONS.required, "on_surface": ["on_surf"]},
        frame="stimulus_fraction",
    ),
]

_DATA_VIEWER: Columns = {
    "subject": ["RECORDING_SESSION_LABEL", "DATA_FILE", *USUAL["subject"]],
    "label": ["TRIAL_INDEX", "TRIAL_LABEL", *USUAL["trial"]],
}
DATA_VIEWER_FIXATIONS = Format(
    "EyeLink Data Viewer fixations",
    required=_xy("fixation_", "CURRENT_FIX_{}"),
    optional={
        **_DATA_VIEWER,
        "eye": ["EYE_USED"],
        "order": ["CURRENT_FIX_INDEX"],
        **{role: [f"CURRENT_FIX_{role}"] for role in ("start", "end", "duration")},
    },
    clock_restarts=True,
    keeps_variables=True,
    finish=data_viewer.finish,
)
DATA_VIEWER_SAMPLES = Format(
    "EyeLink Data Viewer samples",
    required={
        "time": ["TIMESTAMP"],
        "gaze": ["LEFT_GAZE_X", "RIGHT_GAZE_X", "AVERAGE_GAZE_X"],
        "report": ["RECORDING_SESSION_LABEL", "TRIAL_INDEX", "SAMPLE_INDEX"],
    },
    optional={
        **_DATA_VIEWER,
        "message": ["SAMPLE_MESSAGE"],
        **_each_eye("x y", "{eye}_GAZE_{}"),
        **_each_eye("pupil", "{eye}_PUPIL_SIZE"),
        **_each_eye("blink", "{eye}_IN_BLINK"),
        **_xy("", "AVERAGE_GAZE_{}"),
    },
    units={"time": "ms"},
    is_blink=_by_eye("blink", "1"),
    keeps_variables=True,
)

# The first whose required columns are all in one row is taken.
FORMATS = (
    STUDIO,
    PRO_LAB,
    PRO_LAB_ON_MEDIA,
    STUDIO_ON_MEDIA,
    DATA_VIEWER_FIXATIONS,
    DATA_VIEWER_SAMPLES,
    SMI_SAMPLES,
    BEGAZE,
    GAZEPOINT,
    *_ON_SURFACES,
    PUPIL_CLOUD,
    PUPIL_CLOUD_FIXATIONS,
    PUPIL_CORE,
    PUPIL_CORE_FIXATIONS,
    OLD_STUDIO,
    OLD_STUDIO_FIXATIONS,
)
