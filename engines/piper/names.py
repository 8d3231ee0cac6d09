"""Parses voice names such as `de_DE-thorsten-medium`, or `en_GB-vctk-medium:p239` for a speaker."""

import re
from dataclasses import dataclass

from engines.contract import EngineError, Voice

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


@dataclass(frozen=True)
class Name:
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
