"""Hugging Face encoders of each family, with few and random weights."""

import warnings

import torch
import transformers as hf

FAMILIES = ("Wav2Vec2", "Hubert", "WavLM", "Whisper", "AST")
MORE_FAMILIES = ("Data2VecAudio", "UniSpeech", "UniSpeechSat", "Wav2Vec2Conformer")

_SIZE = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
_WAVEFORM = {
    "conv_dim": (8,) * 7,
    "num_conv_pos_embeddings": 4,
    "num_conv_pos_embedding_groups": 2,
}
_ENCODER = {"encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": 16}
_DECODER = {"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 16}
_TEXT = {**_SIZE, "num_key_value_heads": 2, "vocab_size": 32}
_CODEC = {"hidden_size": 16, "num_filters": 2, "codebook_size": 16, "codebook_dim": 16}
_PARAKEET = {**_SIZE, "num_key_value_heads": 2, "subsampling_conv_channels": 4}


def _clap(**fusion):
    tower = {"patch_embeds_hidden_size": 4, "hidden_size": 32, "depths": [1] * 4, **fusion}
    audio = {**tower, "num_attention_heads": [1] * 4}
    truncation = "fusion" if fusion else "rand_trunc"
    config = hf.ClapConfig(text_config={**_SIZE, "vocab_size": 32}, audio_config=audio)
    return hf.ClapModel(config), hf.ClapFeatureExtractor(truncation=truncation)


def _encodec():
    """As drawn, it is nearly linear, and the mean of a linear filter is deaf."""
    network = hf.EncodecModel(hf.EncodecConfig(**_CODEC))
    network.encoder.layers[0].conv.parametrizations.weight.original0.data *= 100
    return network, hf.EncodecFeatureExtractor()


def _stereo_encodec():
    chunks = {"sampling_rate": 48_000, "chunk_length_s": 1.0, "overlap": 0.01}
    config = hf.EncodecConfig(**_CODEC, **chunks, audio_channels=2, normalize=True)
    return hf.EncodecModel(config), hf.EncodecFeatureExtractor(feature_size=2, **chunks)


def _mimi():
    sizes = {"num_key_value_heads": 2, "upsample_groups": 16, "num_quantizers": 2}
    settings = {**_CODEC, **_SIZE, **sizes, "vector_quantization_hidden_dimension": 16}
    return hf.MimiModel(hf.MimiConfig(**settings)), hf.EncodecFeatureExtractor()


def _moonshine():
    parts = {"num_hidden_layers": 2, "num_attention_heads": 2}
    sizes = {
        f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in parts.items()
    }
    config = hf.MoonshineConfig(hidden_size=16, intermediate_size=16, vocab_size=32, **sizes)
    extractor = hf.Wav2Vec2FeatureExtractor(do_normalize=False, return_attention_mask=True)
    return hf.MoonshineForConditionalGeneration(config), extractor


_BUILDERS = {
    "Whisper": lambda: (
        hf.WhisperModel(hf.WhisperConfig(d_model=16, **_ENCODER, **_DECODER)),
        hf.WhisperFeatureExtractor(),
    ),
    "AST": lambda: (
        hf.ASTModel(hf.ASTConfig(**_SIZE, max_length=256)),
        hf.ASTFeatureExtractor(max_length=256),
    ),
    "Wav2Vec2Bert": lambda: (
        hf.Wav2Vec2BertModel(hf.Wav2Vec2BertConfig(**_SIZE)),
        hf.SeamlessM4TFeatureExtractor(),
    ),
    "SEW": lambda: (
        hf.SEWForCTC(hf.SEWConfig(**_SIZE, **{**_WAVEFORM, "conv_dim": (8,) * 13})),
        hf.Wav2Vec2FeatureExtractor(),
    ),
    "SpeechT5": lambda: (
        hf.SpeechT5ForSpeechToText(
            hf.SpeechT5Config(hidden_size=16, **_ENCODER, **_DECODER, **_WAVEFORM)
        ),
        hf.SpeechT5FeatureExtractor(),
    ),
    "Moonshine": _moonshine,
    "Parakeet": lambda: (
        hf.ParakeetForCTC(hf.ParakeetCTCConfig(encoder_config=_PARAKEET)),
        hf.ParakeetFeatureExtractor(),
    ),
    "Qwen2Audio": lambda: (
        hf.Qwen2AudioForConditionalGeneration(
            hf.Qwen2AudioConfig(
                audio_config={
                    "d_model": 16,
                    "num_mel_bins": 80,
                    "max_source_positions": 300,
                    **_ENCODER,
                },
                text_config=_TEXT,
                audio_token_index=31,
            )
        ),
        hf.WhisperFeatureExtractor(chunk_length=6),
    ),
    "Clap": _clap,
    "ClapFused": lambda: _clap(enable_fusion=True, fusion_type="aff_2d", aff_block_r=2),
    "Encodec": _encodec,
    "EncodecStereo": _stereo_encodec,
    "Dac": lambda: (
        hf.DacModel(hf.DacConfig(encoder_hidden_size=2, decoder_hidden_size=16, n_codebooks=1)),
        hf.DacFeatureExtractor(),
    ),
    "Mimi": _mimi,
    # Heschl has no word of these two.
    "Speech2Text": lambda: (
        hf.Speech2TextForConditionalGeneration(
            hf.Speech2TextConfig(d_model=16, conv_channels=8, **_ENCODER, **_DECODER)
        ),
        hf.Speech2TextFeatureExtractor(),
    ),
    "Voxtral": lambda: (
        hf.VoxtralForConditionalGeneration(
            hf.VoxtralConfig(
                audio_config={**_SIZE, "num_mel_bins": 80, "max_source_positions": 300},
                text_config=_TEXT,
            )
        ),
        hf.WhisperFeatureExtractor(chunk_length=6),
    ),
}
NEWER_FAMILIES = tuple(family for family in _BUILDERS if family not in FAMILIES)


def save_tiny_encoder(family, folder, seed=0):
    """Save one as `hf:` expects, and give the whole network and its feature extractor."""
    torch.manual_seed(seed)
    with warnings.catch_warnings(action="ignore"):  # AST's own mel filters are too narrow
        if family in _BUILDERS:
            network, extractor = _BUILDERS[family]()
        else:
            config = getattr(hf, f"{family}Config")(**_SIZE, **_WAVEFORM)
            network = getattr(hf, f"{family}Model")(config)
            extractor = hf.Wav2Vec2FeatureExtractor()
    network.eval().save_pretrained(folder)
    extractor.save_pretrained(folder)
    return network, extractor
