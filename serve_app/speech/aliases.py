"""The names that other services have for voices, and what each of them means here."""

from collections.abc import Mapping, Sequence

from serve_app.speech.blends import name_key

OPENAI_VOICES: Mapping[str, Sequence[str]] = {
    "alloy": ("af_heart", "female-1"),
    "ash": ("am_fenrir", "male-2", "male-1"),
    "ballad": ("bm_george", "male-3", "male-1"),
    "cedar": ("am_michael", "male-1"),
    "coral": ("af_bella", "female-2", "female-1"),
    "echo": ("am_puck", "male-4", "male-1"),
    "fable": ("bm_fable", "male-3", "male-1"),
    "marin": ("af_heart", "female-1"),
    "nova": ("af_nova", "female-3", "female-1"),
    "onyx": ("am_onyx", "male-2", "male-1"),
    "sage": ("af_sarah", "female-4", "female-1"),
    "shimmer": ("af_aoede", "female-2", "female-1"),
    "verse": ("am_liam", "male-4", "male-1"),
}
"""An alias resolves to the first of its candidates that speaks the text's language."""

SUBSTITUTES: Mapping[str, str] = {
    "af_irulan": "af_sky",
    "af_jadzia": "af_sky",
    "af_v0": "af_sarah",
    "af_v0bella": "af_bella",
    "af_v0irulan": "af_sky",
    "af_v0nicole": "af_nicole",
    "af_v0sarah": "af_sarah",
    "af_v0sky": "af_sky",
    "am_v0adam": "am_adam",
    "am_v0gurney": "am_michael",
    "am_v0michael": "am_michael",
    "bf_v0emma": "bf_emma",
    "bf_v0isabella": "bf_isabella",
    "bm_v0george": "bm_george",
    "bm_v0lewis": "bm_lewis",
}
"""Kokoro-FastAPI's own voices, each with the published voice whose style vectors are nearest."""


def with_openai(aliases: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
    given = {name_key(alias): candidates for alias, candidates in aliases.items()}
    return dict(OPENAI_VOICES) | {
        alias: (*map(name_key, candidates), *OPENAI_VOICES.get(alias, ()))
        for alias, candidates in given.items()
    }
