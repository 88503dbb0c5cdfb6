"""What a submitter says about a model, and what the server says back."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, StringConstraints, ValidationError

from heschl import HeschlError, ModelCard
from heschl.contracts import NOT_STATED, Card
from heschl.errors import did_you_mean
from heschl.plugins import registry

State = Literal["waiting", "queued", "running", "scored", "failed", "rejected"]

_PINNED = re.compile(r"hf:(\w[\w.-]{0,95}/\w[\w.-]{0,95})@([0-9a-f]{40})", re.ASCII)


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    if not line.isprintable():
        raise ValueError("it may not hold control characters")
    return line


def _known_benchmark(name: str) -> str:
    known = registry.installed().benchmarks.names()
    if name not in known:
        raise ValueError(f"there is no benchmark named {name!r}.{did_you_mean(name, known)}")
    return name


Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    AfterValidator(_one_line),
]
Text = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_one_line)]


class SubmissionCard(Card):
    """A card has no place for a score: the server computes them all."""

    name: Label
    description: Text = ""
    citation: Text = ""
    licence: Text = NOT_STATED
    training_data: Text = NOT_STATED
    trained_on: tuple[Annotated[str, AfterValidator(_known_benchmark)], ...] = ()
    """The benchmarks whose sounds or responses it was trained or tuned on."""

    @classmethod
    def read(cls, fields: Mapping[str, Any]) -> "SubmissionCard":
        """From a form or a command line. An empty field is one left out."""
        try:
            return cls.model_validate({name: value for name, value in fields.items() if value})
        except ValidationError as error:
            problems = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise HeschlError(f"The card is not valid. {problems}") from error

    def as_model_card(self) -> ModelCard:
        """The card that its results will carry."""
        return ModelCard.model_validate(self.model_dump())


class Status(BaseModel):
    """Where a submission stands."""

    id: str
    name: str
    status: State
    finished: bool
    message: str
    attempt: int
    submitted: datetime
    sha256: str
    """The server's hash of the upload, or of the `hf:` name. It is the model's identity."""
    scores: dict[str, float | None]
    """By benchmark, once it is scored. One that does not apply is null."""
    flags: list[str]
    page: str | None
    """The model's page, from the site's root."""
    log: str


def name_key(name: str) -> str:
    """Names that differ only in case or in the forms of their letters are one name."""
    return unicodedata.normalize("NFKC", name).casefold()


def pinned_repository(reference: str) -> tuple[str, str]:
    """The repository and the commit of an `hf:` name."""
    found = _PINNED.fullmatch(reference)
    if not found:
        raise HeschlError(
            f"{reference} is not pinned. Write hf:org/name@COMMIT, with all 40 digits of the "
            "commit's hash; the repository's history on Hugging Face shows it."
        )
    return found[1], found[2]
