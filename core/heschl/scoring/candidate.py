"""A model that is up for scoring: named, fingerprinted, and loaded only when it must be."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heschl.contracts.cards import ModelCard
from heschl.contracts.entries import ModelEntry, import_factory, module_of
from heschl.contracts.generative import GenerativeModel
from heschl.contracts.model import (
    MEAN,
    Activations,
    Description,
    Model,
    Pooling,
    StoredModel,
    Waves,
)
from heschl.contracts.result import label_of
from heschl.errors import HeschlError, HeschlWarning, blame
from heschl.fingerprints.digests import digest, library_versions
from heschl.fingerprints.source import digest_source
from heschl.fingerprints.state import without_libraries
from heschl.plugins.arguments import bind_arguments, digest_arguments
from heschl.scoring.cache import ModelCache, engine_fingerprint
from heschl.scoring.labels import Labels
from heschl.scoring.workspace import Workspace

if TYPE_CHECKING:
    import torch

    from heschl.audio.sounds import Sound
    from heschl.scoring.behaviour import Behaviour

_UNVERIFIED = "Unverified: these activations were computed outside Heschl."
_NOT_REPEATABLE = (
    "The model gave different activations for the same sound, even when seeded, so its score "
    "cannot be reproduced. Look for unseeded randomness, or state that is kept between calls."
)


class Candidate(Model):
    """What `load_model` returns. It is a Model itself, and stands in for the loaded one.

    Args:
        reference: The MODEL that was asked for.
        arguments: For its factory.
        seed: Seeds the factory.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        workspace: Where its activations and results are kept. By default, the user's.
    """

    def __init__(
        self,
        entry: ModelEntry,
        reference: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        device: str | torch.device = "auto",
        workspace: Workspace | None = None,
    ) -> None:
        self.entry = entry
        self.reference = reference
        self.arguments = dict(arguments or {})
        self.seed = seed
        self.device = device
        self.workspace = workspace or Workspace()
        self.labels = Labels()
        self.is_object = not all(map(_can_be_typed, self.arguments.values()))
        """Whether it, or an argument, is a Python object that no command can name."""
        self.shown_arguments = self.arguments_as_text
        """What its name says of its arguments."""
        self.name = entry.name + self.argument_label
        self.peers: Sequence[Candidate] = ()
        """The models that it is scored with, whose names it must not take."""

    @property
    def arguments_as_text(self) -> dict[str, str]:
        """The arguments, as a command line would give them."""
        return {name: str(value) for name, value in self.arguments.items()}

    @property
    def argument_label(self) -> str:
        """The arguments, as they follow the model's name."""
        return label_of(self.shown_arguments)

    @property
    def result_name(self) -> str:
        """What its results are called. Their tags hold its seed and step, so this does not."""
        return self.labels.name or self.name

    @property
    def asked_as(self) -> dict[str, Any]:
        """The fields of a result's provenance that say how the user labelled it, and its file."""
        labels = self.labels
        origin = {"is_named": labels.is_named, "table": labels.table}
        origin |= {"folder": str(Path.cwd()), "is_object": self.is_object}
        return {"tags": dict(labels.tags), "model_file": self.entry.source, **origin}

    @cached_property
    def loaded(self) -> Model | GenerativeModel:
        """The model itself, made with the random generators seeded."""
        from heschl.compute.devices import choose_device, seeded

        device = choose_device(self.device)
        # A pinned model's fingerprint doesn't hold the seed, so the seed must not reach it.
        with blame(f"{self.name} failed to load"), seeded(0 if self.is_pinned else self.seed):
            factory = import_factory(self.entry.factory)
            model = factory(
                **bind_arguments(factory, self.entry.options, self.arguments, self.name)
            )
            require_model(model, self.name, self.entry.card)
            for step in self.entry.transforms:
                model = import_factory(step.factory)(model, **step.options)
            if isinstance(model, Model):
                model.to(device)
                # Still seeded, since lazy modules draw their weights on their first run.
                self._adopt_name(model.describe().card.name)
        return model  # type: ignore[no-any-return]

    @property
    def sound_model(self) -> Model:
        """The loaded model, which must be one of sound."""
        if not isinstance(self.loaded, Model):
            raise HeschlError(f"{self.name} is a generative model, so it has no activations.")
        return self.loaded

    @property
    def fingerprint(self) -> str:
        """Its identity, which no name, path, comment or build of a library changes."""
        if self.entry.fingerprint or self.is_pinned:
            return self.entry.fingerprint or pinned_identity(self.entry)
        return self._behaviour.identity if self._behaviour else self._stated_identity

    @property
    def freshness(self) -> str:
        """Changes whenever its output could have, on this machine."""
        return digest(self._code_freshness, self._behaviour and self._behaviour.freshness)

    @property
    def is_pinned(self) -> bool:
        """Whether a revision vouches for it. An argument could name anything, so voids that."""
        has_source = digest_source(module_of(self.entry.factory)) if self.entry.revision else None
        return has_source is not None and not self.arguments

    @property
    def is_stored(self) -> bool:
        """Whether its activations were computed elsewhere, and are looked up by id."""
        return not self.is_pinned and isinstance(self.loaded, StoredModel)

    @property
    def needs_witnesses(self) -> bool:
        """Whether it must be run again before anything that was stored of it is reused."""
        return self._behaviour is not None

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of its results must know."""
        notes = []
        if self._behaviour and not self._behaviour.is_repeatable:
            notes.append(_NOT_REPEATABLE)
        if not self.card.verified:
            notes.append(_UNVERIFIED)
        if self.entry.control_note and self.entry.card.untrained:
            notes.append(self.entry.control_note)
        return tuple(notes)

    def confirm(self, sounds: Sequence[Sound], pooling: Pooling) -> None:
        """Run a user's model on a few of the sounds. If it has changed, so does its fingerprint.

        Args:
            pooling: Whether to average over time, or to keep a time series.
        """
        if self._behaviour:
            self._behaviour.confirm(self.as_heard(sounds), pooling, self.cache)

    def as_heard(self, sounds: Sequence[Sound]) -> list[Sound]:
        """The sounds, with the channels and in the units that it takes."""
        description = self._model_description
        return [
            sound.as_heard(description.channels, pascals=description.pascals) for sound in sounds
        ]

    def cache(self) -> ModelCache:
        """Its part of the cache."""
        return ModelCache(self.workspace, self.fingerprint, self.freshness)

    @property
    def card(self) -> ModelCard:
        """The entry's card, completed by the model's own."""
        return self.entry.card if self.entry.card.kind == "generative" else self.describe().card

    def describe(self) -> Description:
        description = self._model_description
        stated = self.entry.card.model_dump(exclude_defaults=True)
        card = description.card.model_copy(
            update={"name": description.card.name or self.entry.name, **stated}
        )
        return description.model_copy(update={"card": card})

    def extract(self, waves: Waves, pooling: Pooling = MEAN) -> Activations:
        return self.sound_model.extract(waves, pooling)

    def to(self, device: str | torch.device) -> None:
        if device != self.device:
            self.device = device
            self.unload()

    def state(self) -> dict[str, str]:
        return {"fingerprint": self.fingerprint, "freshness": self.freshness}

    def unload(self) -> None:
        """Free the model's memory. If it is needed again, it is loaded and fingerprinted anew."""
        was_loaded = "loaded" in vars(self)
        for computed in ("loaded", "_model_description"):
            vars(self).pop(computed, None)
        self.forget_outputs()
        if was_loaded:
            gc.collect()  # a network at the top of its file, or with hooks, is held by a cycle

    def forget_outputs(self) -> None:
        """Have it fingerprinted anew when it is next needed."""
        for computed in ("_behaviour", "_state", "_stated_identity", "_code_freshness"):
            vars(self).pop(computed, None)

    def __repr__(self) -> str:
        return f"<model {self.name}>"

    def _adopt_name(self, card_name: str) -> None:
        name = card_name + self.argument_label
        is_unnamed = not (self.entry.card.name or self.labels.name)
        if card_name and is_unnamed and all(name != peer.name for peer in self.peers):
            self.name = name

    @cached_property
    def _behaviour(self) -> Behaviour | None:
        """None for a model that is known by its revision, or by what it holds."""
        if self.is_pinned or isinstance(self.loaded, GenerativeModel | StoredModel):
            return None
        from heschl.scoring.behaviour import Behaviour

        arguments = digest_arguments(self.arguments)
        behaviour = Behaviour(self.loaded, self.name, self.device, arguments, self.workspace.probes)
        if not behaviour.is_repeatable:
            warnings.warn(f"{self.name}: {_NOT_REPEATABLE}", HeschlWarning, stacklevel=2)
        return behaviour

    @cached_property
    def _state(self) -> dict[str, str]:
        return {} if self.is_pinned or self._behaviour else self.loaded.state()

    @cached_property
    def _stated_identity(self) -> str:
        return digest(without_libraries(self._state), digest_arguments(self.arguments))

    @cached_property
    def _code_freshness(self) -> str:
        entry = self.entry
        factories = [entry.factory, *(step.factory for step in entry.transforms)]
        calls = [
            (factory, digest_source(module_of(factory)))
            for factory in factories
            if isinstance(factory, str)
        ]
        options = digest_arguments(entry.options) if self.is_pinned else None
        libraries = library_versions(entry.libraries)
        return digest(engine_fingerprint(), calls, options, libraries, self._state)

    @cached_property
    def _model_description(self) -> Description:
        if not self.is_pinned:
            return self.sound_model.describe()
        cache = self.cache()
        description = cache.read_description()
        if description is None:
            description = self.sound_model.describe()
            cache.write_description(description)
        return description


def _can_be_typed(argument: object) -> bool:
    if isinstance(argument, list | tuple | dict):
        parts = argument.items() if isinstance(argument, dict) else argument
        return not any(isinstance(part, Path) or not _can_be_typed(part) for part in parts)
    return argument is None or isinstance(argument, str | Path | Real)


def require_model(model: object, name: str, card: ModelCard) -> None:
    """Refuse whatever a factory gave that is not a model of its card's kind."""
    contract = GenerativeModel if card.kind == "generative" else Model
    if not isinstance(model, contract):
        raise HeschlError(
            f"{name} gave a {type(model).__name__}, not a heschl.{contract.__name__}. Wrap a "
            "network as heschl.TorchModel(network, sample_rate=...), or a numpy function as "
            "heschl.FunctionModel(function, sample_rate=...)."
        )


def pinned_identity(entry: ModelEntry) -> str:
    """The identity of a model that its revision vouches for. No module's path is part of it."""
    steps = [(step.factory.partition(":")[2], dict(step.options)) for step in entry.transforms]
    seed = entry.options.get("seed") if entry.takes_seed else None
    return digest(entry.identity or entry.name, entry.revision, entry.version, seed, steps)
