"""Loading audio encoders in Hugging Face's format. No code from a repository is ever run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from transformers.utils import find_adapter_config_file, logging

from heschl import DataUnavailableError, HeschlError, ModelCard
from heschl.audio import PROBE_SECONDS
from heschl.errors import some_of
from heschl.wrapping import misplaced_clicks
from heschl_models.pretrained import codecs, families
from heschl_models.pretrained.encoders import Encoder
from heschl_models.pretrained.towers import architecture_of, load_tower

_RULES: dict[str, type[Encoder]] = {
    "ASTModel": families.AstEncoder,
    "ClapAudioModel": families.ClapEncoder,
    "DacModel": codecs.DacEncoder,
    "EncodecModel": codecs.EncodecEncoder,
    "MimiEncoderModel": codecs.MimiEncoder,
    "MimiModel": codecs.MimiEncoder,
    "Qwen2AudioEncoder": families.Qwen2AudioEncoder,
    "SEWDModel": families.SewEncoder,
    "SEWModel": families.SewEncoder,
    "WhisperEncoder": families.WhisperEncoder,
}
"""By the class of the encoder, which may be the audio tower of any larger model."""
_UNUSED_WEIGHTS = "masked_spec_embed"  # it serves only in training
_BY_HAND = "Load it yourself, and wrap it in heschl.TorchModel."
_LOW_RANK = re.compile(r"lora_|ia3_")
_MERGE = (
    "hf: would score the encoder without it. Merge it in, as with peft's merge_and_unload(), and "
    "save that to a new folder."
)


def load_encoder(repository: str, revision: str | None) -> Encoder:
    """The encoder in a repository on the Hub, or in a local folder."""
    source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    try:
        with _no_loading_report():
            if find_adapter_config_file(repository, revision=revision):
                raise HeschlError(f"{repository} holds an adapter, such as LoRA's. {_MERGE}")
            settings, _ = transformers.PreTrainedConfig.get_config_dict(
                repository, revision=revision
            )
            _require_known(repository, settings)
            with _refusing(repository, settings):
                config = transformers.AutoConfig.from_pretrained(repository, **source)
                network, path, report = load_tower(
                    architecture_of(config), repository, revision=revision
                )
                extractor = transformers.AutoFeatureExtractor.from_pretrained(repository, **source)
    except OSError as error:
        raise DataUnavailableError(
            f"Could not load {repository}: {str(error).splitlines()[0]} Check the name and the "
            "network. It needs config.json, preprocessor_config.json and the weights."
        ) from error
    if adapters := sorted(key for key in report["unexpected_keys"] if _is_adapter(key, path)):
        raise HeschlError(
            f"{repository} has an adapter's weights, {some_of(adapters, 2)}. {_MERGE}"
        )
    missing = sorted(key for key in report["missing_keys"] if not key.endswith(_UNUSED_WEIGHTS))
    if missing:
        raise HeschlError(
            f"{repository} has no weights for {some_of(missing, 3)}, so they would be random. "
            "Save the whole encoder, or load it yourself and wrap it in heschl.TorchModel."
        )
    commit = settings.get("_commit_hash")
    origin = f"{repository} at {commit}" if commit else "a local folder"
    card = ModelCard(description=f"A {settings['model_type']} encoder, from {origin}.")
    with _refusing(repository, settings):
        return _as_model(network, extractor, card)


def _is_adapter(key: str, encoder_path: str) -> bool:
    """Outside the encoder, many models have a part of that name which leads to their decoder."""
    is_inside = key.startswith(encoder_path)
    return bool(_LOW_RANK.search(key)) or (is_inside and "adapter" in key)


def _as_model(network: Any, extractor: Any, card: ModelCard) -> Encoder:
    """Where no rule vouches for the times of its frames, a click must."""
    is_waveform = all(hasattr(network.config, name) for name in ("conv_kernel", "conv_stride"))
    rule = _RULES.get(type(network).__name__, families.WaveformEncoder if is_waveform else Encoder)
    encoder = rule(network, extractor, card)
    layers, rate = encoder.describe().layers, encoder.sample_rate
    if rule is Encoder and (
        wrong := misplaced_clicks(encoder.extract, layers, rate, PROBE_SECONDS)
    ):
        raise HeschlError(f"its frames are not where they seem: {some_of(wrong, 2)}")
    return encoder


def _require_known(repository: str, settings: dict[str, Any]) -> None:
    if not settings:
        raise OSError("It has no config.json.")
    kind = settings.get("model_type")
    if "AutoModel" in settings.get("auto_map", ()):
        raise HeschlError(
            f"{repository} needs code of its own, and hf: never runs remote code. {_BY_HAND}"
        )
    if kind not in transformers.CONFIG_MAPPING:
        raise HeschlError(
            f"{repository} is a {kind} model, which transformers {transformers.__version__} does "
            f"not have. Upgrade transformers. Or: {_BY_HAND}"
        )


@contextmanager
def _refusing(repository: str, settings: dict[str, Any]) -> Iterator[None]:
    """Whatever stops the general path becomes the reason for a refusal."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        reason = str(error).strip().rstrip(".")
        if not isinstance(error, HeschlError):
            reason = f"transformers raised {type(error).__name__}: {reason}"
        raise HeschlError(
            f"{repository} is a {settings['model_type']} model, and hf: cannot take it: {reason}. "
            + _BY_HAND
        ) from error


@contextmanager
def _no_loading_report() -> Iterator[None]:
    """Its report on unused heads would alarm users, and missing weights are checked here."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
