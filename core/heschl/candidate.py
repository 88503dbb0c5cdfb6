"""A model that is up for scoring: named, fingerprinted, and loaded only when it must be."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from heschl.arguments import bind_arguments, digest_arguments
from heschl.cache import ModelCache
from heschl.cards import ModelCard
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
from heschl.errors import HeschlError, HeschlWarning, blame
from heschl.fingerprints.digests import digest, library_versions
from heschl.fingerprints.source import digest_source
from heschl.plugins import ModelEntry, import_factory, module_of

if TYPE_CHECKING:
    import torch

_EXTRACTION_LIBRARIES = ("numpy", "soxr", "torch")
_NOT_REPEATABLE = (
    "The model gave different activations for the same sound, even when seeded, so its score "
    "cannot be reproduced. Look for unseeded randomness, or state that is kept between calls."
)


class Candidate(Model):
    """What `load_model` returns. It is a Model itself, and stands in for the loaded one."""

    def __init__(
        self,
        entry: ModelEntry,
        reference: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        device: str | torch.device = "auto",
    ) -> None:
        self.entry = entry
        self.reference = reference
        self.arguments = dict(arguments or {})
        self.seed = seed
        self.device = device
        self.name = entry.name + self.argument_label
        self.peers: Sequence[Candidate] = ()
        """The models that it is scored with, whose names it must not take."""
        self.notes: tuple[str, ...] = ()
        """What a reader of its results must know; complete once it is fingerprinted."""

    @property
    def argument_label(self) -> str:
        """The arguments, as they follow the model's name."""
        pairs = ",".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"[{pairs}]" if pairs else ""

    @cached_property
    def loaded(self) -> Model | GenerativeModel:
        """The model itself, made with the random generators seeded."""
        from heschl.devices import choose_device, seeded

        device = choose_device(self.device)
        # A pinned model's fingerprint doesn't hold the seed, so the seed must not reach it.
        with blame(f"{self.name} failed to load"), seeded(0 if self._pinned else self.seed):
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

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the model's output could, and never with its name or path."""
        entry = self.entry
        common = [
            digest_arguments(self.arguments),
            digest_source("heschl.extraction"),
            digest_source(module_of(entry.factory)) if isinstance(entry.factory, str) else None,
            library_versions([*_EXTRACTION_LIBRARIES, *entry.libraries]),
        ]
        if self._pinned:
            steps = [
                (step.factory, digest_source(module_of(step.factory)), dict(step.options))
                for step in entry.transforms
            ]
            options = digest_arguments(entry.options)
            return digest(entry.revision, entry.factory, options, steps, common)
        model = self.loaded
        if isinstance(model, GenerativeModel | StoredModel):
            return digest(model.identity(), common)

        from heschl.fingerprints.probe import probe

        with blame(f"{self.name} failed on the probe sound"):
            outcome = probe(model, common)
        if not outcome.repeatable:
            self.notes = (_NOT_REPEATABLE,)
            warnings.warn(f"{self.name}: {_NOT_REPEATABLE}", HeschlWarning, stacklevel=2)
        return outcome.fingerprint

    @property
    def card(self) -> ModelCard:
        """The entry's card, completed by the model's own."""
        return self.entry.card if self.entry.card.kind == "generative" else self.describe().card

    def describe(self) -> Description:
        own = self._own_description
        stated = self.entry.card.model_dump(exclude_defaults=True)
        card = own.card.model_copy(update={"name": own.card.name or self.entry.name, **stated})
        return own.model_copy(update={"card": card})

    def extract(self, waves: Waves, pooling: Pooling = MEAN) -> Activations:
        return self.sound_model.extract(waves, pooling)

    def to(self, device: str | torch.device) -> None:
        if device != self.device:
            self.device = device
            self.unload()

    def identity(self) -> dict[str, str]:
        return {"fingerprint": self.fingerprint}

    def unload(self) -> None:
        """Free the model's memory. If it is needed again, it is loaded and fingerprinted anew."""
        for computed in ("loaded", "fingerprint", "_own_description"):
            vars(self).pop(computed, None)

    def __repr__(self) -> str:
        return f"<model {self.name}>"

    def _adopt_name(self, own: str) -> None:
        name = own + self.argument_label
        if own and not self.entry.card.name and all(name != peer.name for peer in self.peers):
            self.name = name

    @property
    def _pinned(self) -> bool:
        """Whether a revision vouches for it. An argument could name anything, so voids that."""
        entry = self.entry
        return entry.revision is not None and isinstance(entry.factory, str) and not self.arguments

    @cached_property
    def _own_description(self) -> Description:
        if not self._pinned:
            return self.sound_model.describe()
        cache = ModelCache(self.fingerprint)
        description = cache.read_description()
        if description is None:
            description = self.sound_model.describe()
            cache.write_description(description)
        return description


def require_model(model: object, name: str, card: ModelCard) -> None:
    """Refuse whatever a factory gave that is not a model of its card's kind."""
    wanted = GenerativeModel if card.kind == "generative" else Model
    if not isinstance(model, wanted):
        raise HeschlError(
            f"{name} gave a {type(model).__name__}, not a heschl.{wanted.__name__}. Wrap a network "
            "as heschl.TorchModel(network, sample_rate=...), or a numpy function as "
            "heschl.FunctionModel(function, sample_rate=...)."
        )
