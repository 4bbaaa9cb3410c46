"""Vectors for words, from a pretrained encoder that is never trained. It knows nothing of Docs."""

from .encoder import Encoder, default_encoder

__all__ = ["Encoder", "default_encoder"]
