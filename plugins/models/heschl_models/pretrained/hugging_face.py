"""Loading audio encoders in Hugging Face's format. No code from a repository is ever run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.utils import find_adapter_config_file, logging

from heschl import DataUnavailableError, HeschlError, ModelCard
from heschl.errors import some_of
from heschl_models.pretrained.encoders import AstEncoder, Encoder, WaveformEncoder, WhisperEncoder

_ENCODERS: dict[str, type[Encoder]] = {
    "audio-spectrogram-transformer": AstEncoder,
    "data2vec-audio": WaveformEncoder,
    "hubert": WaveformEncoder,
    "unispeech": WaveformEncoder,
    "unispeech-sat": WaveformEncoder,
    "wav2vec2": WaveformEncoder,
    "wav2vec2-conformer": WaveformEncoder,
    "wavlm": WaveformEncoder,
    "whisper": WhisperEncoder,
}
_UNUSED_WEIGHTS = ("decoder.", "masked_spec_embed")  # the second serves only in training
_ADAPTER = re.compile(r"lora_|ia3_|adapter")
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
            encoder = _encoder_for(repository, settings)
            extractor = transformers.AutoFeatureExtractor.from_pretrained(repository, **source)
            network, report = transformers.AutoModel.from_pretrained(
                repository, dtype=torch.float32, output_loading_info=True, **source
            )
    except OSError as error:
        raise DataUnavailableError(
            f"Could not load {repository}: {str(error).splitlines()[0]} Check the name and the "
            "network. It needs config.json, preprocessor_config.json and the weights."
        ) from error
    if adapters := sorted(key for key in report["unexpected_keys"] if _ADAPTER.search(key)):
        raise HeschlError(
            f"{repository} has an adapter's weights, {some_of(adapters, 2)}. {_MERGE}"
        )
    missing = sorted(key for key in report["missing_keys"] if not key.startswith(_UNUSED_WEIGHTS))
    if missing:
        raise HeschlError(
            f"{repository} has no weights for {some_of(missing, 3)}, so they would be random. "
            "Save the whole encoder, or load it yourself and wrap it in heschl.TorchModel."
        )
    commit = settings.get("_commit_hash")
    origin = f"{repository} at {commit}" if commit else "a local folder"
    card = ModelCard(description=f"A {settings['model_type']} encoder, from {origin}.")
    return encoder(network, extractor, card)


def _encoder_for(repository: str, settings: dict[str, Any]) -> type[Encoder]:
    kind = settings.get("model_type")
    if not settings:
        raise OSError("It has no config.json.")
    if "AutoModel" in settings.get("auto_map", ()):
        reason = "needs code of its own, and hf: never runs remote code"
    elif kind not in _ENCODERS:
        reason = f"is a {kind} model, and hf: knows only {', '.join(_ENCODERS)}"
    else:
        return _ENCODERS[kind]
    raise HeschlError(f"{repository} {reason}. Load it yourself, and wrap it in heschl.TorchModel.")


@contextmanager
def _no_loading_report() -> Iterator[None]:
    """Its report on unused heads would alarm users, and missing weights are checked here."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
