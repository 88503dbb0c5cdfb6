"""The roles that several kinds of study give to a file's columns and variables."""

from collections.abc import Sequence

from heschl import HeschlError
from heschl.errors import some_of
from heschl.io import STIMULUS_COLUMN, Account, Names, Role, Table, columns_matching, key_of
from heschl_benchmarks.studies.study_file import ReaderKeys

_TARGET_WORDS = (
    "unit", "neuron", "cell", "cluster", "electrode", "channel", "sensor", "contact", "site",
    "tetrode", "voxel", "vertex", "target", "neuroid",
)  # fmt: skip
_YES, _NO = ("true", "1", "1.0", "yes", "y"), ("false", "0", "0.0", "no", "n")

STIMULUS = Role("stimulus_id", STIMULUS_COLUMN[1:])
FOLDER = Role("folder", ("subfolder", "directory"))
SUBJECT = Role(
    "subject", ("subjects", "subject_id", "subj", "sub", "participant", "participant_id", "animal")
)
REGION = Role("region", ("regions", "roi", "rois", "area"))
TARGET = Role("target", tuple(word + end for word in _TARGET_WORDS for end in ("", "_id", "_name")))
"""What names a voxel, an electrode or a neuron."""
RESPONSE = Role(
    "response", ("value", "beta", "amplitude", "activity", "rate", "firing_rate", "count")
)
SESSION = Role("session", ("ses",))
TRIAL_ROLES = (
    SESSION,
    Role("run"),
    Role("block"),
    Role("repetition", ("repetitions", "repeat", "rep")),
    Role("trial", ("trial_id", "trial_number", "trial_index")),
)
"""Together, these tell the presentations of one stimulus apart. The slowest comes first."""
TRIAL_LABELS = tuple(role.name for role in TRIAL_ROLES)
GROUP = Role("group", ("stimulus_group",), fallbacks=("group",))
"""Sounds that must be held out together."""
ABORTED = Role("aborted", ("is_aborted",))
ROW_ROLES = (*TRIAL_ROLES, SUBJECT, GROUP, Role("category"), ABORTED)
BAD = Role("bad", ("is_bad", "bad_channel", "bad_channels", "bads", "status", "good", "is_good"))
"""Whether a channel is unfit to score."""
SPIKE_TIME = Role("spike_time", ("spike_times",), ("spike",), is_time=True)
ONSET = Role(
    "onset",
    ("stimulus_onset_time", "stimulus_onset", "stim_on_time", "stim_onset"),
    fallbacks=("start_time",),
    suspects=r"^(?!.*(off|stop|end)).*(onset|(stim|sound|audio|tone).*(_on|start|begin|time))",
)
"""When a sound starts. That may be later than its trial does."""


def label_of(role: Role) -> str:
    """The name of the coordinate that holds a role, which is Brain-Score's."""
    labels = {GROUP.name: "stimulus_group", TARGET.name: "neuroid_id", ABORTED.name: "is_aborted"}
    return labels.get(role.name, role.name)


def are_aborted(cells: Sequence[str]) -> list[bool]:
    """By what a column of that role says."""
    return [word in ("bad", *_YES) or word.startswith("abort") for word in map(str.lower, cells)]


def are_bad(column: str, cells: Sequence[str], where: object) -> list[bool]:
    """By what a `column` of that role says. One such as `is_good` says it the other way round."""
    words = [cell.lower() for cell in cells]
    says_bad, says_good = (_NO, _YES) if "good" in column.lower() else (_YES, _NO)
    if key_of(column) == "status" and not Account.current().stated_for(BAD):
        unclear = {*words} & {*_YES}  # a status of 1 may as well mean good
    else:
        unclear = {*words} - {*says_bad, *says_good, "bad", "good", "", "n/a", "na", "nan"}
    if unclear:
        raise HeschlError(
            f"{column} in {where} holds {some_of(sorted(unclear))}, which may or may not mark a "
            'bad target. Write good or bad for each, or add bad = "" under [columns].'
        )
    return [word in ("bad", *says_bad) for word in words]


def stimulus_column(table: Table) -> int:
    """Beside a `stimulus_id`, a column of files says where the sounds are, as in `stimuli`."""
    is_listing = STIMULUS.name in (
        key_of(table.header[column]) for column in table.candidates(STIMULUS)
    )
    return table.required(Role(STIMULUS.name, STIMULUS.synonyms[:-2]) if is_listing else STIMULUS)


def named_columns(table: Table, names: Sequence[str]) -> list[int]:
    """The columns that a key such as `unit_column` names, in its order."""
    columns = range(len(table.header))
    return [
        column
        for name in names
        for column in columns_matching(table, [name], columns, "the study's file")
    ]


def stimuli_in(table: Table) -> list[str]:
    """The stimulus of each row, with its folder if a column gives that."""
    names, folders = table.labels(stimulus_column(table)), table.column(FOLDER)
    if folders is None:
        return names
    pairs = zip(table.texts(folders), names, strict=True)
    return [f"{folder}/{name}" if folder else name for folder, name in pairs]


def presentation_labels(table: Table, stimulus: str = "") -> dict[str, list[str]]:
    """The stimulus of each row, and what else the table says of it.

    Args:
        stimulus: That of all the rows, if the file's path gives one.
    """
    is_by_path = stimulus and not table.candidates(STIMULUS)
    stimuli = [stimulus] * len(table.lines) if is_by_path else stimuli_in(table)
    return {"stimulus_id": stimuli, **row_labels(table)}


def row_labels(table: Table) -> dict[str, list[str]]:
    """What the table says of each row's trial, subject and group, and whether it was aborted."""
    labels = {}
    for role in ROW_ROLES:
        if (column := table.column(role)) is not None:
            is_needed = role.name in ("subject", "repetition", "run")
            labels[label_of(role)] = table.labels(column) if is_needed else table.texts(column)
    return labels


def target_columns(table: Table, role: Role) -> list[int]:
    """Of columns such as `channel` and `unit`, the one that tells all the targets apart."""
    columns = table.candidates(role)
    if len(columns) < 2:
        return [table.required(role)]
    if Account.current().stated_for(role):
        return columns
    names = {column: table.texts(column) for column in columns}
    targets = len(set(zip(*names.values(), strict=True)))
    if finest := [column for column in columns if len(set(names[column])) == targets]:
        return finest[:1]
    both = [f'"{table.header[column]}"' for column in sorted(columns)]
    raise HeschlError(
        f"{table.path} has the columns {' and '.join(both)}, and none of them alone tells the "
        f"targets apart. If one is numbered within another, add unit_column = [{', '.join(both)}]. "
        "If not, name only the one that counts."
    )


def stated_presentations(study: ReaderKeys) -> dict[str, list[str]] | None:
    """The labels in the study's table of `presentations`, or else the path's one stimulus."""
    if study.presentations is None:
        stimulus = study.placeholders.get("stimulus")
        return {"stimulus_id": [stimulus]} if stimulus else None
    return presentation_labels(Table(study.presentations, STIMULUS))


def require_same_order(listed: Sequence[str], in_file: Sequence[str], where: str) -> None:
    """The stimuli that `presentations` has `listed` overrule a file's, unless only reordered."""
    named = list(map(Names(dict.fromkeys(listed)).find, in_file))
    if len(named) == len(listed) and all(named) and named != list(listed):
        raise HeschlError(
            f"`presentations` lists the stimuli in another order than {where}. Keep the one that "
            "is right."
        )
