"""Numbers that are identifiers, not quantities: phone numbers, codes, rooms and models."""

import regex

from serve_app.text.english.context import COUNTED, START, WHOLE, YEAR, either, follows, near
from serve_app.text.english.units import UNIT
from serve_app.text.english.words import cardinal, digits, label, letters, pairs, plural
from serve_app.text.notation import phrase
from serve_app.text.rules import Match, Rule

_SURE = (
    "code codes pin otp passcode password zip postcode cvv cvc id sku isbn iban ssn digits "
    "confirmation tracking routing serial extension ext phone fax chmod mrn npi vin imei tty "
    "puk squawk ein"
)
_LIKELY = (
    "order account acct invoice ticket case claim policy reference ref member membership booking "
    "reservation transaction receipt plate license badge prescription rx item part package "
    "shipment card check po number no tel mobile locker combination batch cab"
)
_ACCOUNTS = "card account acct visa mastercard amex checking savings"
_CARDS = f"{_ACCOUNTS} number phone"
_CALL = (
    r"\b(?i:call|calling|dial|dialing|text|texting|enter|press|(?:punch|key|type) in)"
    r"(?: (?:us )?(?:at|on)| [A-Z]{2,12} to)? "
)
_FILLER = r"\.?(?: (?i:number|no\.?|num|is|was|are|reads))?(?: is| was)?:? ?#? ?"
_PLACES = either(
    "suite ste apt apartment unit gate seat exit row terminal platform box route rte highway hwy "
    "interstate bus train form error status http boeing airbus model rtx gtx channel building "
    "bldg port xbox office microsoft nikkei biology chemistry physics math psychology economics "
    "history english proposition prop trailer shelf aisle bin dock bay lot zone cabin"
)
_GROUPS = (
    r"[0-9]{1,20}+(?:-[0-9]{1,20}+){0,7}(?: [0-9]{3,6}+\b|(?<=\b[0-9]{2})(?: [0-9]{2}\b){2,4}){0,7}"
)
_ALONE = rf"{WHOLE}(?!%| ?{UNIT}|-\p{{Ll}}|(?i:st|nd|rd|th)\b)"
_KEYPAD = {"*": "star", "#": "pound"}
_RUNWAY_SIDES = {"L": "left", "R": "right", "C": "center"}
_AFTER_RUNWAY = r"\b(?i:runways?|rwy|ils) (?:[0-9]{1,2}[LRC]?(?:,| and| or) ){0,3}"
_LINKING_VERB = r"(?: is| was| are| will be| should be|:| to| or) "
_DISTANT_CUE = (
    rf"(?:{near(_SURE, 40)}"
    rf"|\b(?i:last (?:four|4)|reference|{either(_LIKELY)} number)\b[^.!?]{{0,30}})"
    rf"(?<!\b{either('balance population total cost price fee bill amount limit')}){_LINKING_VERB}"
)
_RUN = regex.compile(r"[A-Za-z]+|[0-9]+")

_MASK = r"(?<![*•xX])(?:\([*•xX]{3}\) ?)?(?:[*•xX]{2,16}+[ -]?){1,4}+(?<!\w[xX]{2}|\*(?<!\*{3}))"
_POSTCODE = r"\b[A-Z]{1,2}[0-9][A-Z0-9]? [0-9](?:[A-Z][0-9]|(?![AP]M|[GMT]B)[A-Z]{2})\b"
_AFTER_ROOM = rf"\b(?i:room|rm|flight)s?{_FILLER}(?:[0-9]{{3,4}}(?:,| and| or) ){{0,3}}"
_AIRLINES = either(
    "Delta United American Southwest JetBlue Alaska Lufthansa Emirates Qantas "
    "AA AF BA CX DL EK KL LH QF QR SQ TK UA WN"
)
_AFTER_AIRLINE = rf"\b[A-Z]{{2}}(?<={near('flight')}) ?|\b{_AIRLINES} (?!{YEAR})"
_AFTER_PREFIX = r"\b(?:I|US|SR)-|S&P |(?i:error|status) code |\b[A-Z]{2,4} (?=[1-4]0[1-9]\b)"
_SEATS_AS_VERB = r"\bseats? (?=[0-9]{3}\b)"
_LAST_DIGITS = r"\b(?i:end(?:s|ing)(?: in| with)?|last (?:four|4)(?: is| are)?):? "
_TEAM = r"\b(?:[Tt]he|No\. [0-9]{1,2}) (?:[A-Z]\w{1,15} ){1,3}"
_RECORD = (
    rf"{near('record', 18)}|\b(?:improv|mov|f[ae]ll|dropp?)(?:ed|es|s|ing)? to "
    rf"|{_TEAM}(?:\(|are (?:now )?)"
)
_follows_preposition = follows(r"\b(?:to|at|on|from) ")
_follows_ending = follows(near("ending ends", 6))


def _phone(match: Match) -> str:
    number = digits(match[0])
    if regex.match(r"(?:\+?1\W{1,2})?\(?[89]00\b", match[0]):
        number = number.replace("zero zero", "hundred", 1)
    return phrase("plus" if match[0].startswith("+") else "", number)


def _characters(match: Match) -> str:
    def say(run: str) -> str:
        if run.isdigit():
            return digits(run)
        # "A" alone would be the article.
        return "A." if run == "A" else run if len(run) > 3 and run.isalpha() else letters(run)

    return ", ".join(" ".join(map(say, _RUN.findall(part))) for part in match[0].split("-"))


def _masked(match: Match) -> str:
    link = "the number ending in" if _follows_preposition(match) else "ending in"
    return phrase("" if _follows_ending(match) else link, digits(match["number"]))


def _runway(match: Match) -> str:
    return phrase(digits(match["number"]), _RUNWAY_SIDES.get(match["side"]))


def _place(match: Match) -> str:
    return phrase(pairs(match["number"]), match["letter"])


RULES = (
    Rule(
        r"(?<![\w+])(?:\+[0-9]{1,3}(?:[ .-]?\([0-9]{1,4}\)[ .-]?|[ .-])?[0-9]{1,12}+"
        r"(?:[ .-][0-9]{2,8}+){0,5}(?<=(?:[0-9][ ().-]{0,2}){8})(?!\.[0-9])"
        r"|(?:1[ .-]?)?(?:\([0-9]{3}\)[ .-]?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}"
        r"(?:-[0-9]{1,6}){0,4}"
        r"|\(?0[0-9]{1,4}\)?(?: [0-9]{3,6}){1,3}"
        r"|1-8[0-9]{2}(?=-[A-Z])"
        # 250-1500 is likelier to be a range.
        rf"|[0-9]{{3}}-[0-9]{{4}}(?:(?<![05]0)(?!{COUNTED})|(?<=555-....|-0...))(?!-[0-9])"
        rf"){WHOLE}",
        _phone,
    ),
    Rule(rf"(?:{_MASK}|x(?<=\b(?i:{either(_ACCOUNTS)})\.? x))(?P<number>[0-9]{{3,4}})\b", _masked),
    Rule(
        r"\bx(?:(?<![0-9] x)(?=[0-9]{3})|(?<=[-.][0-9]{4},? x) ?)(?P<number>[0-9]{1,5})\b",
        lambda match: f"extension {digits(match['number'])}",
    ),
    Rule(r"\b0b[01]{2,32}\b", lambda match: " ".join(digits(sign) or "B" for sign in match[0])),
    Rule(
        rf"\b(?=[0-9])(?<={_AFTER_RUNWAY})(?P<number>[0-3]?[0-9])(?P<side>[LRC])?\b{_ALONE}"
        r"(?! (?:miles|minutes|feet)\b)",
        _runway,
    ),
    # A bearing, and an altimeter setting.
    Rule(
        rf"\b(?=[0-3])(?:(?<=\b(?i:heading|bearing|radial|flight level)(?: of| is)? )"
        rf"[0-3][0-9]{{2}}"
        rf"(?!{COUNTED})|(?<=\b[Ww]inds? )[0-3][0-9]0(?= at )"
        rf"|(?<=\b[Aa]ltimeter )[23][0-9]\.?[0-9]{{2}}){_ALONE}",
        lambda match: digits(match[0].replace(".", "")),
    ),
    Rule(
        rf"{START}(?P<number>40[13]|457|501|529) ?(?=\([a-z]\)|[kbc]3?\b)"
        r"\(?(?P<letter>[a-z])\)?",
        _place,
    ),
    Rule(
        r"\b(?P<a>[0-9]{3})/(?P<b>[0-9]{2})(?=Z?R[0-9])",
        lambda m: f"{pairs(m['a'])} {pairs(m['b'])}",
    ),
    Rule(_POSTCODE, _characters),
    # Letters that alternate with digits, or a long number with a prefix.
    Rule(
        r"\b(?=[A-Z0-9])(?<![0-9][.,/])(?=[A-Z0-9-]{5})(?=[0-9-]{0,24}[A-Z])"
        r"(?=[A-Z0-9-]{0,24}?(?:[A-Z][0-9]{1,20}[A-Z]|[0-9][A-Z]{1,8}-?[0-9]|[A-Z]-?[0-9]{5}"
        r"|[A-Z]{2}-?(?!(?:19|20)[0-9]{2}\b(?!-))[0-9]{4}|[A-Z]{3}-?[0-9]{3}\b"
        r"|[A-Z][0-9]{2,4}-[0-9]{2,4}-[0-9]))"
        r"(?![0-9]{1,4}(?:[AP]M|[KMGT]B?|BR|X|TH|W)-?[0-9]|[A-Z][0-9]{1,2}-[A-Z]?[0-9]{1,2}\b"
        r"|[0-9]{1,2}[A-K]-[0-9]{1,2}[A-K]\b)"
        r"[A-Z0-9]{1,24}+(?:-[A-Z0-9]{1,24}+){0,7}\b(?![.:][0-9])",
        _characters,
    ),
    Rule(
        rf"(?=[0-9]{{3}})(?<={_AFTER_ROOM}(?:[A-Z]{{2}} ?)?|{_AFTER_AIRLINE})"
        rf"[0-9]{{3,4}}(?<!00){_ALONE}",
        lambda match: digits(match[0]),
    ),
    Rule(
        rf"\b(?=[0-9])(?<!{_SEATS_AS_VERB})"
        rf"(?<=\b(?i:{_PLACES}s?)\.? #?|{_AFTER_PREFIX})"
        rf"(?P<number>[0-9]{{1,4}})(?:(?P<letter>[A-Z])\b"
        rf"|(?!(?<=7.7)-){_ALONE}(?!(?<=[0-9]{{3}}){COUNTED}))"
        rf"|{START}(?P<number>[45][0-9]{{2}}(?= (?i:error|not found|status|response|page\b(?!s)))"
        r"|7[0-8]7(?<=\b(?:[Tt]he|[Aa]) ...)\b(?![-,.]\w| (?:people|passengers))"
        r"|(?:360|480|720|1080|1440|2160)(?=[pi]\b)|1099(?=-[A-Z]| forms?\b)|1040(?= forms?\b)"
        r"|911(?<=Porsche ...)|1031(?= exchange)|529(?= (?:plan|account|college|savings)))",
        _place,
    ),
    Rule(
        rf"{START}(?=[0-9][0-9-]{{2}})(?:"
        rf"(?<=\b(?i:{either(_SURE)}){_FILLER})"
        rf"|(?<={near(_CARDS)}{_LAST_DIGITS})"
        rf"|(?<=\bend(?:s|ing) (?:in|with) )(?!{YEAR}\b)"
        rf"|(?<=\b(?i:{either(_LIKELY)}){_FILLER}|#)"
        r"(?=[0-9]{4}|[0-9]{3}-|(?<=#|number is )[0-9]{3})"
        rf"(?![0-9]{{1,3}}00{COUNTED}|[0-9]{{1,3}}000\b)"
        rf"|(?<={_CALL})(?=[0-9]{{3}})(?![0-9]{{1,6}}{COUNTED}|[0-9]00\b(?!-)|{YEAR}\b)"
        rf"|(?<={_DISTANT_CUE})"
        rf"(?=[0-9]{{4}}|[0-9]{{3}}[ -][0-9]{{3}}|[0-9]{{2}}(?:[ -][0-9]{{2}}){{2}})"
        rf"(?![0-9-]{{4,9}}{COUNTED})"
        rf"|(?=[1-8]11\b(?!{COUNTED}))(?<={near('call dial', 60)})"
        r"|(?=[0-9 -]{4,9} (?:is|as) (?:your|the) [\w -]{0,24}(?:code|PIN|OTP)\b)"
        # These shapes need no cue.
        r"|(?=[0-9]{5}-[0-9]{4}\b|[0-9]{4} [0-9]{4} [0-9]{4}\b"
        rf"|(?:911|988)\b(?:(?!{COUNTED})| (?:calls|dispatchers|operators|services)))"
        r"|(?=(?:[0-9]{1,8}-){2}[0-9])(?=[0-9-]{0,20}[0-9]{3})"
        rf"){_GROUPS}{_ALONE}",
        lambda match: digits(match[0]),
    ),
    Rule(rf"(?=[0-9])(?<=\p{{L}}_|[A-Za-z]{{3}})[0-9]{{3,}}+{WHOLE}", lambda m: label(m[0])),
    Rule(rf"(?=[0-9])(?<=\b[A-Z]{{1,2}}-?)[0-9]{{3,4}}{WHOLE}", lambda match: pairs(match[0])),
    Rule(r"(?=[0-9])(?<=\b[A-Z]-)[0-9]{2}s\b", lambda match: plural(cardinal(match[0][:2]))),
    Rule(r"\bA(?<!\w A)(?=-?[0-9])", lambda _: "A. "),
    Rule(r"\b(?:49|76)ers\b", lambda m: "forty-niners" if m[0] == "49ers" else "seventy-sixers"),
    Rule(
        rf"{START}[0-9]{{1,3}}(?:/[0-9]{{1,3}}){{2,5}}{WHOLE}",
        lambda match: " ".join(map(pairs, match[0].split("/"))),
    ),
    Rule(r"-(?<=\b[0-9]{1,2}[A-K]-)(?=[0-9]{1,2}[A-K]\b)", lambda _: "to"),
    Rule(r"W-?(?<=\b[0-9]{1,2}W-?)(?=[2-6]0\b)", lambda _: "W "),
    Rule(
        r"(?:[*#](?<=\b(?i:dial|press|call|enter|dialing) .)|\*(?<!\S.)(?=[0-9*]{2,20}#)"
        rf"|#(?=[0-9]{{1,12}}\*)|\*(?<={near('dial', 60)} .)"
        r"|(?<=code(?: is|:)? )[*#]?(?=[0-9]{3,8}[*#]))"
        r"(?<!(?i:call|enter|press) #(?![0-9]{1,12}[*#]))[0-9*#]{0,20}[0-9][*#]?(?![\w*])",
        lambda match: " ".join(_KEYPAD.get(key) or digits(key) for key in match[0]),
    ),
    # A sports record, a formation or a countdown.
    Rule(
        rf"{START}[0-9]{{1,2}}(?:[-–][0-9]{{1,2}}){{1,2}}\b"
        rf"(?!%|{COUNTED}| (?:up|down|ahead|behind)\b)"
        rf"(?:(?= record| on the season)|(?<=(?:{_RECORD})[0-9–-]{{3,8}}))",
        lambda match: " and ".join(map(cardinal, regex.split("[-–]", match[0]))),
    ),
    Rule(
        rf"{START}(?:[0-9]{{1,2}}(?:-[0-9]{{1,2}}){{2,9}}|50-50|7[0-8]7-[0-9]{{1,3}})\b{WHOLE}",
        lambda match: " ".join(map(pairs, match[0].split("-"))),
    ),
)
