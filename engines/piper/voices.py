"""Parses Piper's voice names, and finds each voice's files in `model_dir` or downloads them."""

import json
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from engines.contract import EngineError, EngineOptions, Voice
from engines.download import Pin, download_from_hub

_NAME = re.compile(r"([a-z]{2,3})_([a-z]{2})-(\w+)-(x_low|low|medium|high)(?::([\w.-]+))?")
_DEFAULTS = """
    af_ZA-google bg_BG-dimitar bn_BD-google ca_ES-upc_ona cs_CZ-jirka cy_GB-gwryw_gogleddol
    da_DK-talesyntese de_DE-thorsten el_GR-rapunzelina en_US-ljspeech es_ES-davefx et_EE-news
    eu_ES-maider fa_IR-amir fi_FI-harri fr_FR-siwis gu_IN-google hi_IN-priyamvada hu_HU-anna
    hy_AM-gor id_ID-news_tts is_IS-salka it_IT-paola ka_GE-natia kn_IN-google ko_KR-kss
    ku_TR-berfin_renas lb_LU-marylux lt_LT-ingute lv_LV-aivars ml_IN-meera mr_IN-google
    ne_NP-chitwan nl_NL-pim no_NO-talesyntese pl_PL-gosia pt_BR-faber ro_RO-mihai ru_RU-denis
    si_LK-google sk_SK-lili sl_SI-artur sq_AL-edon sr_RS-serbski_institut sv_SE-nst sw_CD-lanfrica
    ta_IN-google te_IN-maya tr_TR-dfki uk_UA-lada ur_PK-fasih uz_UZ-cv30fd02 vi_VN-vais1000
    zh_CN-huayan
"""
DEFAULT_VOICES = {name.partition("_")[0]: f"{name}-medium" for name in _DEFAULTS.split()}
_REPOSITORY = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
_INDEX = "voices.json"
_INDEX_PIN = Pin("d842a182959bdff6014a726b25e4b9dc882ed745ca5419b33bfb3b80007fcde4", 264_273)
"""The index holds the checksum of every other file, so pinning it pins them all."""


@dataclass(frozen=True)
class Name:
    """A name such as `de_DE-thorsten-medium`, or `en_GB-vctk-medium:p239` for one speaker."""

    model: str
    speaker: str | None
    voice: Voice

    @classmethod
    def parse(cls, written: str) -> "Name":
        if not (parts := _NAME.fullmatch(written.lower())):
            raise EngineError(
                f"voices: {written!r} is not like de_DE-thorsten-medium or en_GB-vctk-medium:p239."
            )
        language, region, dataset, quality, speaker = parts.groups()
        model = f"{language}_{region.upper()}-{dataset}-{quality}"
        id = f"{model}:{speaker}" if speaker else model
        title = f"{dataset} {speaker or ''}".replace("_", " ").strip().title()
        return cls(model, speaker, Voice(id, title, f"{language}-{region.upper()}", "unknown"))


def default_voice(language: str) -> str:
    if language not in DEFAULT_VOICES:
        raise EngineError(f"voices: Piper has no default for {language}. Name one.")
    return DEFAULT_VOICES[language]


def files_of(model: str, folder: Path) -> tuple[Path, Path]:
    """Return the paths of a voice's graph and configuration, as Piper's downloader names them."""
    return folder / f"{model}.onnx", folder / f"{model}.onnx.json"


def locate(model: str, options: EngineOptions) -> tuple[Path, Path]:
    folder = options.model_dir or options.cache_dir / "piper"
    files = files_of(model, folder)
    missing = [file for file in files if not file.is_file()]
    if missing and options.model_dir:
        raise EngineError(f"{missing[0]} is missing. Without model_dir, it is downloaded.")
    # With no index in the cache, a voice there was put there by hand.
    if options.model_dir or not (missing or (folder / _INDEX).exists()):
        return files

    def require(name: str, file: Path, pin: Pin) -> None:
        if pin.flaw_if_changed(file, options.cache_dir):
            download_from_hub(_REPOSITORY, REVISION, name, file, pin)

    require(_INDEX, folder / _INDEX, _INDEX_PIN)
    index = json.loads((folder / _INDEX).read_bytes())
    if model in index:
        for name, listed in index[model]["files"].items():
            if (file := folder / Path(name).name) in files:
                require(name, file, Pin("", listed["size_bytes"], md5=listed["md5_digest"]))
    elif missing:
        near = "".join(f" Did you mean {name}?" for name in get_close_matches(model, index, 1))
        raise EngineError(f"{_REPOSITORY} has no voice {model}.{near}")
    return files
