"""Hugging Face encoders of each family, with few and random weights."""

import warnings

import torch
import transformers

FAMILIES = ("Wav2Vec2", "Hubert", "WavLM", "Whisper", "AST")
MORE_FAMILIES = ("Data2VecAudio", "UniSpeech", "UniSpeechSat", "Wav2Vec2Conformer")


def save_tiny_encoder(family, folder, seed=0):
    """Save one as `hf:` expects, and give the network and its feature extractor."""
    torch.manual_seed(seed)
    size = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    if family == "Whisper":
        settings = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 1}
        for part in ("encoder", "decoder"):
            settings |= {f"{part}_attention_heads": 2, f"{part}_ffn_dim": 16}
        extractor = transformers.WhisperFeatureExtractor()
    elif family == "AST":
        settings = {**size, "intermediate_size": 16, "max_length": 256}
        with warnings.catch_warnings(action="ignore"):  # its own mel filters are too narrow
            extractor = transformers.ASTFeatureExtractor(max_length=256)
    else:
        settings = {**size, "intermediate_size": 16, "conv_dim": (8,) * 7}
        settings |= {"num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
        extractor = transformers.Wav2Vec2FeatureExtractor()
    config = getattr(transformers, f"{family}Config")(**settings)
    network = getattr(transformers, f"{family}Model")(config).eval()
    network.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return network, extractor
