"""Numbers that are identifiers, not quantities: phones, orders, passwords and versions."""

from serve_app.text import notation, signs
from serve_app.text.hindi.numerals import digits, quantity
from serve_app.text.notation import VERSION
from serve_app.text.rules import Rule
from serve_app.text.spelling import CodeCues, Speller

_CODE = r"कोड|पिन|ओटीपी|पासवर्ड|पीएनआर|\b(?:otp|pin|pnr|cvv|password)\b"
_LABEL = "ऑर्डर|आर्डर|फ़?्लाइट|उड़ान|ट्रेन|गाड़ी|बुकिंग|टिकट|खाता|खाते|कार्ड|पॉलिसी|शिकायत|संदर्भ|रसीद|ट्रैकिंग"
_NUMBER = r"(?:नंबर|नम्बर|संख्या|क्रमांक|आईडी|id|नं\.|#)"
_SPELLER = Speller(digits=digits, marks=signs.NAMES["hi"], capital="कैपिटल {}")
_PHONE = notation.phone_reader("प्लस ", digits, ", ")

is_cued = CodeCues(
    certain=rf"(?:{_CODE}|(?:{_LABEL}) {_NUMBER}|(?:अंतिम|आख़?िरी) (?:\S+ )?अंक)(?: हैं?)?:? ?",
    likely=rf"(?:{_LABEL}|आईडी):? |#",
    following=r" (?:(?:पर|से|में) (?:समाप्त|ख़?त्म) होने|आपका \S{0,12} ?(?:कोड|ओटीपी|otp))",
)


RULES = (
    _SPELLER.passwords(rf"(?i:{_CODE})(?: है)?:? "),
    *_SPELLER.codes(),
    # The last part of a number plate, as in "DL 01 AB 1234".
    Rule(
        r"(?=[0-9])(?<=\b[A-Z]{2} ?[0-9]{1,2} ?[A-Z]{1,3} )[0-9]{4}\b",
        lambda match: digits(match[0]),
    ),
    notation.codes("फ़ोन|फोन|मोबाइल|कॉल|नंबर|संपर्क", _CODE, _PHONE),
    Rule(VERSION, lambda match: " डॉट ".join(map(quantity, match[0].split(".")))),
)
