"""Rewrites a text in the letter case and the number format that the rules' patterns expect.

Each character is replaced by exactly one, so offsets hold. Only the rules see the result: what
none of them rewrites is still spoken from the text as it was written.
"""

import regex

from serve_app.text.english.abbreviations import FORMS, TITLES
from serve_app.text.english.context import COUNTED, MONTH_FORMS, WEEKDAYS, either
from serve_app.text.english.currencies import MARKED_CODE, mark_codes
from serve_app.text.english.places import STATES, STREETS
from serve_app.text.english.times import ZONES
from serve_app.text.english.units import SYMBOLS
from serve_app.text.notation import word_set
from serve_app.text.rules import Match

_COMMON_SHORT_WORDS = word_set(
    """an and any are as at be but by can did do for get got had has he her his how if in is it its
    me my no not now of off on one or our out per she so the to too two up us was we who you"""
)
_SHORT_WORDS = _COMMON_SHORT_WORDS | word_set(
    "ago day due fee bag box bus cup men new pin zip row old key add cut hit tax via"
)
"""Any other word of up to three capitals is probably an initialism, and stays in capitals."""
_WEEKDAYS = {*WEEKDAYS, *(day[:3] for day in WEEKDAYS), "Tues", "Thur", "Thurs"}
_UNITS = {symbol.upper(): symbol for symbol in sorted(SYMBOLS) if len(symbol) > 1} | {
    symbol: symbol for symbol in SYMBOLS if symbol.isupper()
}
# Outside a text in capitals, "MS", "PA" or "HR" after a number is seldom a unit.
_SURE_UNITS = word_set(
    "MG MCG ML CM HRS MIN MINS SEC SECS YRS WKS TSP TBSP KWH GHZ MHZ MBPS GBPS KCAL RPM SQFT BPS"
)
_USUAL_CASE = {form.upper(): form for form in (*sorted(FORMS), *STREETS, *MONTH_FORMS, *_WEEKDAYS)}
_USUAL_CASE |= {form: form for form in (*ZONES, "MAY")}

_WITHOUT_LOWER_CASE = regex.compile(r"(?<!\p{L})\P{Ll}{3,}(?<!\p{L}(?=\p{L}))")
_CAPITALS = regex.compile(r"(?<![\p{L}'’])[A-Z]+(?:['’][A-Z]{1,2})?(?!\p{L})")
_AFTER_FIGURE = regex.compile(r"(?<=[0-9¼-¾][ -]?|[0-9] ?[A-Z/]{0,16}/|\bPER |\bSQ\.? ?)")
_IN_CODE = regex.compile(
    r"(?<=[A-Z]-?[0-9]{1,20})(?<![0-9][XHM][0-9]{1,4})|[A-Z]{2,}-?[0-9]|[A-Z]+\$"
)
_LETTER_UNIT = regex.compile(
    r"(?<=[0-9])[SHP]\b|(?<=[0-9]{2}|[0-9] )G\b|(?<=[0-9] ?)M\b(?<!\b3M(?! AGO))|X(?= ?[0-9])"
    r"|(?<![0-9] ?|[\w.])A(?= [\w$])"
)
_STREET = either({*STREETS, *STREETS.values(), "Way"}).upper()
_NAME = regex.compile(
    rf"(?<=\b{either(TITLES).upper()}\.? )[A-Z]"
    rf"|(?<=[0-9] (?:[A-Z]{{1,20}}\.? ){{0,3}})(?:[A-Z]{{1,20}} ){{0,3}}{_STREET}\b"
    r"|(?:[A-Z]{3,20} ){1,2}(?=[IVX]{2,6}\b)"
    r"|[A-Z]{3,20}, (?P<state>[A-Z]{2})\b"
)
_SUFFIX_OR_SHORTHAND = regex.compile(
    r"(?i)(?<=[0-9])(?:st|nd|rd|th|in|ers)\b|(?<=[0-9] )(?:sq|cu|fl)\b"
    r"|\b(?:e\.g|i\.e|a\.k\.a|p\.a|[wyc]/o|b/c)\b|\bw/(?= )"
)
_BEFORE_ZIP = regex.compile(r"[A-Z]{2} [0-9]{5}\b")

_MONTH = either(month.lower() for month in MONTH_FORMS - {"May", "March", "Mar"})
_WEEKDAY = either(day.lower() for day in _WEEKDAYS)
_DAY = r"(?:3[01]|[12][0-9]|0?[1-9])"
_TH = "(?:st|nd|rd|th)"
_YEAR = r"(?:1[5-9]|20)[0-9]{2}\b"
_DATE_ENDS = rf"(?:[,.?!;)]|$| {either('at and or to from through until in for is by with')}\b)"
_PROPER_NOUN = regex.compile(
    rf"(?<!\p{{L}})(?:{_MONTH}(?!\p{{L}})"
    rf"(?:(?=\.?[ /-]?[0-9])|(?<=[0-9]{_TH}?(?: of)?[ /-]?\p{{L}}+))"
    # These three are also verbs.
    rf"|(?:may|march|mar)(?!\p{{L}})"
    rf"(?:(?=\.?[ /-](?:{_YEAR}|{_DAY}(?:{_TH}|,? {_YEAR}|[/-][0-9]{{2}}"
    rf"|(?![,.][0-9]){_DATE_ENDS})))"
    rf"|(?<=\b(?i:on|by|until|from|due|since) (?:the )?(?:{_DAY}{_TH}? )?\p{{L}}+)"
    rf"|(?<=[0-9]{_TH} of \p{{L}}+|[0-9][/-]\p{{L}}+))"
    rf"|{_WEEKDAY}\b(?:(?= ?[-–] ?{_WEEKDAY}\b"
    rf"|\.?,? (?:{_MONTH}\b|(?:may|march|mar) [0-9]|[0-9]{{1,2}}(?:[/:][0-9]|{_TH}| ?[ap]m)))"
    rf"|(?<=\b(?:on|next|this|every|until|closed) \p{{L}}+)(?<!this sun)"
    rf"(?={_DATE_ENDS}| (?:morning|afternoon|evening|night))"
    rf"|(?<=\b{_WEEKDAY} ?[-–] ?\p{{L}}+|day|tues?|thu(?:rs?)?|fri))"
    r"|(?:dr|mrs?|prof)(?=\.? \p{Lu}\p{Ll})"
    r"|(?:st|ave|rd|blvd)\b(?<=[0-9] (?:[NSEW]\.? )?(?:\p{Lu}\p{Ll}{1,20}|[0-9]{1,3}\w\w) \p{L}+))"
)
_WEEKDAY_IN_CAPITALS = regex.compile(
    rf"\b{_WEEKDAY.upper()}\b(?:(?= ?[-–] ?{_WEEKDAY.upper()}\b|\.?,? [A-Z]{{3,9}}\.? [0-9])"
    rf"|(?<=\b{_WEEKDAY.upper()} ?[-–] ?[A-Z]+|DAY))"
)
_AFTER_NUMBER = regex.compile(r"(?<=[0-9] ?)[A-Z]{2,4}\b")
_DURATION = regex.compile(r"\b[0-9]{1,2}H ?[0-9]{1,2}M\b")
_ZONE = regex.compile(rf"(?<=[0-9] ?[ap]\.?m\.? ){either(ZONES).lower()}\b(?<! et(?= ))")

_SWISS = regex.compile(r"(?<![\w.,'’])[0-9]{1,3}(?:['’][0-9]{3}){1,5}(?![0-9])")
_CURRENCY = rf"(?:\p{{Sc}}|{MARKED_CODE})"
_EUROPEAN = regex.compile(
    r"(?<![\w.,]|[0-9][:/])(?=[0-9]{1,9}[., ][0-9])(?:"
    r"[1-9][0-9]{0,2}(?:\.[0-9]{3}){1,5},[0-9]{1,2}"
    r"|[1-9][0-9]{0,2}(?: [0-9]{3}){1,5},[0-9]{2}"
    # Three or four such groups may also be a phone number or an IP address.
    r"|[1-9][0-9]?(?:\.[0-9]{3}){2}|[1-9][0-9]{0,2}(?:\.[0-9]{3}){1,4}\.000"
    rf"|[1-9][0-9]{{0,2}}\.000(?={COUNTED})"
    r"|(?<=€ ?)[1-9][0-9]{0,2}\.[0-9]{2}0(?!/| (?:per|a|to)\b)|[1-9][0-9]{0,2}\.[0-9]{2}0(?= ?€)"
    rf"|0,[0-9]{{1,6}}(?<!0,1(?= |$))|(?<={_CURRENCY} ?)[0-9]{{1,9}},[0-9]{{1,2}}"
    rf"|[0-9]{{1,9}},[0-9]{{1,2}}(?= ?(?:[%°]|{_CURRENCY}|(?P<unit>\p{{L}}{{1,9}})\b))"
    r")(?![0-9]|[.,][0-9])"
)
_MEASURE_WORDS = word_set(
    "million billion percent degrees euros liters litres meters metres kilos kilograms kilometers "
    "kilometres grams hours seconds"
)
_SWAP_SEPARATORS = str.maketrans("., ", ",.,")


def canonicalise(text: str) -> str:
    text = mark_codes(text)
    text = _WITHOUT_LOWER_CASE.sub(_in_sentence_case, text)
    text = _PROPER_NOUN.sub(lambda word: word[0].capitalize(), text)
    text = _WEEKDAY_IN_CAPITALS.sub(lambda word: word[0].capitalize(), text)
    text = _AFTER_NUMBER.sub(
        lambda word: _UNITS[word[0]] if word[0] in _SURE_UNITS else word[0], text
    )
    text = _DURATION.sub(lambda duration: duration[0].lower(), text)
    text = _ZONE.sub(lambda zone: zone[0].upper(), text)
    text = _SWISS.sub(lambda number: regex.sub("['’]", ",", number[0]), text)
    return _EUROPEAN.sub(_with_decimal_point, text)


def _with_decimal_point(number: Match) -> str:
    unit = number["unit"]
    if unit and unit not in SYMBOLS and unit not in _MEASURE_WORDS:
        return number[0]
    return number[0].translate(_SWAP_SEPARATORS)


def _in_sentence_case(run: Match) -> str:
    """Gives a run of capitals its usual case, if it is the whole text or has a word like "THE"."""
    words = [word.lower() for word in _CAPITALS.findall(run[0])]
    has_common_word = len(words) > 2 and not _COMMON_SHORT_WORDS.isdisjoint(words)
    is_whole_text = len(run[0]) == len(run.string) and len(run[0].split()) + len(words) > 2
    if not (has_common_word or is_whole_text):
        return run[0]
    return _SUFFIX_OR_SHORTHAND.sub(
        lambda form: form[0].lower(), _CAPITALS.sub(_in_usual_case, run[0])
    )


def _in_usual_case(match: Match) -> str:
    word, text, start = match[0], match.string, match.start()
    if len(word) == 1:
        return word.lower() if _LETTER_UNIT.match(text, start) else word
    is_state = word in STATES and (
        _BEFORE_ZIP.match(text, start)
        or (text.endswith(", ", 0, start) and word.lower() not in _COMMON_SHORT_WORDS)
    )
    if is_state or _IN_CODE.match(text, start) or set(word) <= set("IVX"):
        return word
    if word in _UNITS and word not in ("US", "PM") and _AFTER_FIGURE.match(text, start):
        return _UNITS[word]
    if word in _USUAL_CASE:
        return _USUAL_CASE[word]
    name = _NAME.match(text, start)
    if name and (not name["state"] or name["state"] in STATES) and word.lower() not in _SHORT_WORDS:
        return word.capitalize() if len(word) > 2 else word
    return word.lower() if len(word) > 3 or word.lower() in _SHORT_WORDS else word
