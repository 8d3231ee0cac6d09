"""The phrase that tests whether an engine can speak."""

from engines.contract import Segment, Span, Voice
from serve_app.text.languages import primary

AUDIBLE = 0.01
_TEXT = {
    "en": "It is all ready now.",
    "zh": "准备好了。",
    "ja": "準備ができました。",
    "ko": "이제 모든 준비가 끝났습니다.",
    "de": "Jetzt ist alles bereit.",
    "es": "Ya está todo listo.",
    "fr": "Tout est prêt maintenant.",
    "hi": "सब तैयार है।",
    "it": "Ora è tutto pronto.",
    "pt": "Já está tudo pronto.",
}
"""Some models give unreliable audio for three words or fewer."""


def probe_for(voice: Voice) -> Segment:
    text = _TEXT.get(primary(voice.language), "1, 2, 3, 4.")
    return Segment((Span(text, voice.language, 0, len(text)),), ((voice.id, 1.0),))
