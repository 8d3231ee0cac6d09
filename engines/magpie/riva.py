"""The fields of Riva's messages that Onset uses. NVIDIA's client pins an older `websockets`."""

from typing import Any

from google.protobuf import descriptor_pb2, message_factory

METHOD = "/nvidia.riva.tts.RivaSpeechSynthesis/SynthesizeOnline"
LINEAR_PCM = 1


def _message(name: str, **fields: tuple[int, str]) -> Any:
    file = descriptor_pb2.FileDescriptorProto(name=f"{name}.proto", syntax="proto3")
    message = file.message_type.add(name=name)
    for field, (number, kind) in fields.items():
        message.field.add(name=field, number=number, type=f"TYPE_{kind}", label="LABEL_OPTIONAL")
    return message_factory.GetMessages([file])[name]


Request = _message(
    "SynthesizeSpeechRequest",
    text=(1, "STRING"),
    language_code=(2, "STRING"),
    encoding=(3, "INT32"),
    sample_rate_hz=(4, "INT32"),
    voice_name=(5, "STRING"),
)
Response = _message("SynthesizeSpeechResponse", audio=(1, "BYTES"))
