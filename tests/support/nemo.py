"""Tiny checkpoints of Magpie and its codec, made by NeMo itself from seeded random weights."""

import json

import torch
from nemo.collections.tts.models import AudioCodecModel, MagpieTTSModel
from omegaconf import OmegaConf, open_dict
from transformers import ByT5Tokenizer

WIDTH, CONTEXT_FRAMES, FRAME_SAMPLES, FRAMES = 16, 4, 1024, 12
_CODEC = "nemo.collections.tts.modules.audio_codec_modules"
_LOSSES = "nemo.collections.tts.losses.audio_codec_loss"
_TOKENIZERS = "nemo.collections.common.tokenizers.text_to_speech.tts_tokenizers"


def save_codec(path):
    torch.manual_seed(0)
    small = {"resblock_kernel_sizes": [3], "resblock_dilation_sizes": [1]}
    config = {
        "sample_rate": 22_050,
        "samples_per_frame": FRAME_SAMPLES,
        "audio_encoder": {
            "_target_": f"{_CODEC}.HiFiGANEncoder",
            **{"encoded_dim": 4, "down_sample_rates": [32, 32], "base_channels": 2, **small},
        },
        "audio_decoder": {
            "_target_": f"{_CODEC}.HiFiGANDecoder",
            **{"input_dim": 4, "up_sample_rates": [32, 32], "base_channels": 16, **small},
        },
        "vector_quantizer": {
            "_target_": f"{_CODEC}.GroupFiniteScalarQuantizer",
            **{"num_groups": 2, "num_levels_per_group": [16, 16]},
        },
        "generator_loss": {"_target_": f"{_LOSSES}.GeneratorSquaredLoss"},
        "discriminator_loss": {"_target_": f"{_LOSSES}.DiscriminatorSquaredLoss"},
        "loss_resolutions": [[32, 8, 32]],
        "mel_loss_dims": [5],
        "commit_loss_scale": 0,
    }
    AudioCodecModel(OmegaConf.create(config)).save_to(str(path))


def save_magpie(path, codec, codec_name, byte_tokenizers, speakers):
    """Like the published checkpoint, it names its codec and its byte tokenizer by their hub names.

    `speakers` maps names to indices, and the early checkpoints have none.
    """
    torch.manual_seed(0)
    ByT5Tokenizer().save_pretrained(byt5 := path.parent / "byt5")
    layers = {"n_layers": 1, "d_model": WIDTH, "d_ffn": WIDTH, "sa_n_heads": 1, "kernel_size": 1}
    by_bytes = {"_target_": "AutoTokenizer", "pretrained_model": str(byt5)}
    (dictionary := path.parent / "english.dict").write_text("HELLO  həˈɫoʊ\n", encoding="utf-8")
    g2p = {
        "_target_": "nemo.collections.tts.g2p.models.i18n_ipa.IpaG2p",
        **{"phoneme_dict": str(dictionary), "phoneme_probability": 0.8, "use_chars": True},
    }
    config = {
        "model_type": "decoder_ce",
        "codecmodel_path": str(codec),
        "embedding_dim": WIDTH,
        "text_tokenizers": {
            "english_phoneme": {"_target_": f"{_TOKENIZERS}.IPATokenizer", "g2p": g2p},
            **dict.fromkeys(byte_tokenizers, by_bytes),
        },
        "encoder": layers,
        "context_encoder": layers,
        "decoder": layers | {"has_xattn": True, "xa_d_memory": WIDTH, "xa_n_heads": 1},
        "local_transformer_type": "autoregressive",
        "local_transformer_hidden_dim": WIDTH,
        "prior_end_step": 0,
        "prior_scaledown_start_step": 0,
        "inference_parameters": {"max_decoder_steps": FRAMES},
    }
    model = MagpieTTSModel(OmegaConf.create(config))
    model.baked_context_embedding = torch.nn.Embedding(5, CONTEXT_FRAMES * WIDTH)
    model._baked_embedding_T, model._baked_embedding_D = torch.tensor([CONTEXT_FRAMES, WIDTH])
    model.baked_context_embedding_len = torch.full((5,), CONTEXT_FRAMES)
    with open_dict(model.cfg):
        model.cfg.codecmodel_path = codec_name
        for name in byte_tokenizers:
            model.cfg.text_tokenizers[name].pretrained_model = "google/byt5-small"
        if speakers:
            (listed := path.parent / "speakers.json").write_text(json.dumps(speakers))
            model.cfg.speaker_map = model.register_artifact("speaker_map", str(listed))
    model.save_to(str(path))
