"""The same as `engines.espeak`, for programs that import it from here."""

from engines.espeak import TIE, Espeak

__all__ = ["TIE", "Espeak"]
