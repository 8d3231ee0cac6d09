"""Gets a voice from its engine as a file. No model is loaded for that."""

from engines.contract import EngineError, VoiceExporter
from engines.registry import create_engine
from serve_app.speech.catalogue import Speaker
from serve_app.speech.errors import InvalidRequestError, UnavailableError


def export_voice(speaker: Speaker) -> bytes:
    """It reads files, so run it on a thread."""
    engine = create_engine(speaker.shard.engine, speaker.shard.options)
    if not isinstance(engine, VoiceExporter):
        raise InvalidRequestError(f"The voice {speaker.name} cannot be saved as a file.", "voice")
    try:
        return engine.export_voice(speaker.blend)
    except EngineError as error:
        raise UnavailableError(str(error)) from error
