"""Parses SSML, `[pause:1s]`, `[word](/ipa/)`, and Cartesia's and Deepgram's own controls.

It never expands XML entities.
"""

import html
import math
from dataclasses import replace

import regex

from serve_app.text.alphabets import transcription
from serve_app.text.boundaries import Boundary
from serve_app.text.markup.html import COMMENT, REFERENCE, attributes, breaking, tag
from serve_app.text.markup.tokens import Match, State, Token, drop
from serve_app.text.parsed import MarkupError, Pronunciation, Style

MAX_FIXED_CHARS = 200
MAX_DEPTH = 16
STRENGTHS_S = {
    "none": 0,
    "x-weak": 0.1,
    "weak": 0.2,
    "medium": 0.4,
    "strong": 0.7,
    "x-strong": 1.2,
}
RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1, "default": 1, "fast": 1.25, "x-fast": 1.5}
_VOLUMES_DB = {
    "silent": -math.inf,
    "x-soft": -12,
    "soft": -6,
    "medium": 0,
    "default": 0,
    "loud": 4,
    "x-loud": 8,
}
_NUMBER = r"(?P<number>[0-9]{1,6}(?:[.,][0-9]{0,6})?|\.[0-9]{1,6})"
_TIME = regex.compile(rf"(?i){_NUMBER} ?(?:(?P<milli>ms)|s|secs?|seconds?)?")
_RATE = regex.compile(rf"(?P<sign>[-+])?{_NUMBER}(?P<percent>%)?")
_VOLUME = regex.compile(rf"(?i)(?P<sign>[-+])?{_NUMBER} ?(?:(?P<decibels>dB)|%)?")
_MOST_DB, _LARGEST_FACTOR = 100, 3
_SHORT = f"{{1,{MAX_FIXED_CHARS}}}+"


def _seconds(written: str) -> float:
    if not (time := _TIME.fullmatch(written.strip())):
        raise MarkupError(f"Write a pause like 1.5s or 300ms, and not {written[:40]!r}.")
    return float(time["number"].replace(",", ".")) / (1000 if time["milli"] else 1)


def _rate(written: str) -> float:
    if written.lower() in RATES:
        return RATES[written.lower()]
    if not (rate := _RATE.fullmatch(written)):
        raise MarkupError(f"Write a rate like slow, 120%, -10% or 1.2, and not {written[:40]!r}.")
    value = float(rate["number"].replace(",", ".")) / (100 if rate["percent"] else 1)
    return {None: value, "+": 1 + value, "-": 1 - value}[rate["sign"]]


def _volume(written: str) -> float:
    """Returns a gain, which is 1 for a value that cannot be read."""
    if written.lower() in _VOLUMES_DB:
        return float(10 ** (_VOLUMES_DB[written.lower()] / 20))
    if not (volume := _VOLUME.fullmatch(written)):
        return 1
    value = float((volume["sign"] or "") + volume["number"].replace(",", "."))
    if volume["decibels"]:
        return float(10 ** (min(value, _MOST_DB) / 20))
    # SSML 1.0 has a bare number as a percentage, but nobody who writes 1.0 means 1%.
    if volume["number"] == written and value <= _LARGEST_FACTOR:
        return value
    return max(value / 100 + bool(volume["sign"]), 0)


def _pause(state: State, match: Match) -> None:
    pause_s = STRENGTHS_S["strong"] if match["time"] is None else _seconds(match["time"])
    state.parsed.mark(*match.span(), pause_s=pause_s)


def _break(state: State, match: Match) -> None:
    given = attributes(match)
    if (strength := given.get("strength", "medium").lower()) not in STRENGTHS_S:
        raise MarkupError(f"A break's strength must be one of {', '.join(STRENGTHS_S)}.")
    pause_s = _seconds(given["time"]) if "time" in given else STRENGTHS_S[strength]
    if pause_s and not match["closing"]:
        state.parsed.mark(*match.span(), pause_s=pause_s)


def _override(state: State, match: Match) -> None:
    ipa, pinyin = transcription(match["sounds"], None)
    state.parsed.fix(Pronunciation(match["text"], ipa, pinyin=pinyin), *match.span("text"))


def _phonemes(state: State, match: Match) -> None:
    """Cartesia's `<<h|ɪ>>` stands in place of its word."""
    ipa = match["sounds"].replace("|", "")
    state.parsed.fix(Pronunciation(ipa, ipa), *match.span())


def _ratio(state: State, match: Match) -> None:
    """Cartesia's `<speed ratio="1.2"/>` and `<volume ratio="0.5"/>` hold until the next."""
    name, written = match["name"].lower(), attributes(match).get("ratio", "1")
    if not regex.fullmatch(_NUMBER, written):
        raise MarkupError(f"Write the ratio of <{name}> like 1.2, and not {written[:40]!r}.")
    ratio, style = float(written.replace(",", ".")), state.parsed.style
    style = replace(style, rate=ratio) if name == "speed" else replace(style, volume=ratio)
    if style != state.parsed.style:
        state.parsed.mark(*match.span(), style=style)


def _is_transcription(state: State, match: Match) -> bool:
    """Tells `[重庆](/chong2 qing4/)` from a link such as `[docs](/v2/)`."""
    sounds = match["sounds"]
    if not regex.search("[0-9]", sounds):
        return True
    ipa, pinyin = transcription(sounds, None)
    # A path has no spaces. Pinyin without spaces needs one syllable per Chinese character.
    characters, tones = regex.findall(r"\p{Han}", match["text"]), regex.findall("[0-9]", sounds)
    is_pinyin = len(characters) == len(tones) == len((pinyin or "").split())
    return ipa != sounds and (" " in sounds or is_pinyin)


def _spell(state: State, match: Match) -> None:
    spelled = Pronunciation(html.unescape(match["text"]).strip(), interpret_as="characters")
    state.parsed.fix(spelled, *match.span("text"))


def _element(state: State, match: Match) -> None:
    given, text = attributes(match), html.unescape(match["text"]).strip()
    name = match["name"].lower()
    if name == "sub" and "alias" not in given:
        # HTML's subscript.
        state.parsed.copy(match.string, *match.span("text"))
        return
    needed = {"sub": "alias", "phoneme": "ph", "say-as": "interpret-as"}[name]
    if not 0 < len(value := given.get(needed, "")) <= MAX_FIXED_CHARS:
        raise MarkupError(f"<{name}> needs {needed}, of up to {MAX_FIXED_CHARS} characters.")
    if name == "sub":
        state.parsed.put(value, *match.span("text"))
    elif name == "phoneme":
        try:
            ipa, pinyin = transcription(value, given.get("alphabet"))
        except ValueError as error:
            raise MarkupError(f"<phoneme> cannot be read. {error}") from None
        state.parsed.fix(Pronunciation(text, ipa, pinyin=pinyin), *match.span("text"))
    else:
        fixed = Pronunciation(text, None, value.lower(), given.get("format"))
        state.parsed.fix(fixed, *match.span("text"))


def _unclosed(state: State, match: Match) -> None:
    if attributes(match).keys() & {"alias", "ph", "interpret-as"}:
        raise MarkupError(
            f"<{match['name']}> must be closed within {MAX_FIXED_CHARS} characters, "
            "and may not contain another tag."
        )


def _styled(state: State, match: Match) -> None:
    name, style = match["name"].lower(), state.parsed.style
    if match["closing"]:
        depths = [index for index, (other, _) in enumerate(state.open_tags) if other == name]
        if depths:
            style = state.open_tags[depths[-1]][1]
            del state.open_tags[depths[-1] :]
    elif not match["empty"]:
        if len(state.open_tags) == MAX_DEPTH:
            raise MarkupError(f"SSML tags may be nested at most {MAX_DEPTH} deep.")
        state.open_tags.append((name, style))
        style = _changed(style, attributes(match))
    if style != state.parsed.style:
        state.parsed.mark(*match.span(), style=style)


def _changed(style: Style, given: dict[str, str]) -> Style:
    numbered = f"{given['gender']}-{given.get('variant', 1)}" if "gender" in given else None
    if voice := given.get("name") or numbered:
        style = replace(style, voice=voice)
    if language := given.get("xml:lang") or given.get("language"):
        style = replace(style, language=language)
    if "volume" in given:
        style = replace(style, volume=style.volume * _volume(given["volume"]))
    return replace(style, rate=style.rate * _rate(given["rate"])) if "rate" in given else style


def _declaration(state: State, match: Match) -> None:
    raise MarkupError("Entities cannot be declared.")


def _sentence(state: State, match: Match) -> None:
    # Outside <speak>, <s> is HTML's tag for struck-out text.
    if state.open_tags:
        state.parsed.mark(*match.span(), Boundary.SENTENCE)


TOKENS = (
    Token(
        r"\[", r"\[ ?pause ?(?:[:= ](?P<time>(?<=[:=])[^\[\]\n]{0,20}|[0-9.]{1,9} ?m?s))?\]", _pause
    ),
    # A target that has a path's characters is a link.
    Token(
        r"\[",
        rf"\[(?P<text>[^\[\]\n]{_SHORT})\]\(/(?P<sounds>[^/()\n_-]{_SHORT})/\)",
        _override,
        accepts=_is_transcription,
    ),
    Token("<", rf"<spell>(?P<text>[^<]{_SHORT})</spell>", _spell, is_closed=True),
    Token("<", "</?spell>", drop),
    Token("<", rf"(?=<(?:speed|volume) ratio){tag('speed|volume')}", _ratio),
    Token("<", rf"(?=<emotion value){tag('emotion')}", drop),
    Token(
        "<", r"<<(?P<sounds>[^\s<>|]{1,4}(?:\|[^\s<>|]{1,4}){1,50})>>", _phonemes, is_closed=True
    ),
    # Deepgram's. Its docs put a backslash before each brace.
    Token(r"\\{", r"\\?\{pause: ?(?P<time>[0-9.]{1,9} ?m?s)\\?\}", _pause, is_closed=True),
    Token(
        r"\\{",
        rf'\\?\{{ ?"word": ?"(?P<text>[^"\n]{_SHORT})", ?"pronounce": ?"(?P<sounds>[^"\n]{_SHORT})"'
        r" ?\\?\}",
        _override,
        is_closed=True,
    ),
    Token("<", tag("break"), _break),
    Token("<", rf"(?!</){tag('say-as|sub|phoneme')}(?P<text>[^<]{_SHORT})</(?P=name)>", _element),
    Token("<", tag("say-as|sub|phoneme"), _unclosed),
    Token("<", tag("speak|voice|lang|prosody"), _styled),
    Token("<", tag("s"), _sentence),
    breaking("p", Boundary.PARAGRAPH),
    Token(
        "<", tag(r"audio|bookmark|emphasis|mark|token|w|(?:amazon|google|mstts):[\w-]{1,30}"), drop
    ),
    Token("<", r"<\?xml[^<>]{0,200}\?>", drop),
    Token("<", r"<!entity\b", _declaration),
    COMMENT,
    REFERENCE,
)
