"""Units of measure, and rates."""

import unicodedata

import regex

from serve_app.text import cldr
from serve_app.text.english.context import (
    COUNTED,
    PART,
    VULGAR,
    describes_noun,
    either,
    follows,
    mentions,
    near,
    precedes,
    table,
)
from serve_app.text.english.money import SCALES
from serve_app.text.english.words import cardinal, plural
from serve_app.text.notation import phrase, word_set
from serve_app.text.rules import Match, Parser, Rule

_PREFIXES = table("n = nano; µ μ u = micro; m = milli; c = centi; d = deci; k K = kilo") | table(
    "M = mega; G = giga; T = tera; P = peta; h = hecto"
)
# Each metric unit, and the prefixes that it is commonly written with.
_METRIC = {
    "m": ("meter", "nµμmckK"),
    "g": ("gram", "nµμumkK"),
    "l": ("liter", "µμmcd"),
    "L": ("liter", "µμmcd"),
    "s": ("second", "nµμm"),
    "W": ("watt", "mkKMG"),
    "Wh": ("watt hour", "kKMGT"),
    "V": ("volt", "mk"),
    "A": ("amp", "m"),
    "Ah": ("amp hour", "m"),
    "Hz": ("hertz", "kMGT"),
    "B": ("byte", "kKMGTP"),
    "b": ("bit", "MG"),
    "bps": ("bit per second", "kKMG"),
    "Pa": ("pascal", "hkM"),
    "J": ("joule", "kM"),
    "Ω": ("ohm", "kM"),
    "mol": ("mole", "µμm"),
}
_UNITS = {
    prefix + symbol: _PREFIXES[prefix] + name
    for symbol, (name, prefixes) in _METRIC.items()
    for prefix in prefixes
} | table(
    """m = meter; g gm = gram; l L = liter; W = watt; Wh = watt hour; V = volt; Ah = amp hour;
    Hz = hertz; Ω \u2126 = ohm; mol = mole; kgs KG = kilogram; kms KM = kilometer; mcg = microgram;
    uL = microliter; fL = femtoliter; mth mths = month;
    gb = gigabyte; mb mbar = millibar; kb = kilobyte; kwh = kilowatt hour; ghz = gigahertz;
    mbps = megabit per second; KiB = kibibyte; MiB = mebibyte; GiB = gibibyte; px = pixel;
    MP = megapixel; ft FT = foot; yd yds = yard; mi = mile; ha = hectare; ac = acre;
    sqft = square foot; sqm = square meter; lb lbs LB LBS = pound; oz OZ = ounce; gal = gallon;
    qt qts = quart; tsp tsps = teaspoon; tbsp Tbsp tbsps = tablespoon; doz = dozen;
    sec secs = second; min mins = minute; h hr hrs = hour; wk wks = week; mo mos = month;
    yr yrs = year; mph MPH = mile per hour; kph kmh = kilometer per hour; kt kts = knot;
    mpg MPG = mile per gallon; rpm = revolution per minute; bpm BPM = beat per minute;
    fps = frame per second; wpm = word per minute; ppm = part per million; ppb = part per billion;
    bp bps = basis point; psi = pound per square inch; mmHg = millimeter of mercury;
    inHg = inch of mercury; hp = horsepower; Nm = newton meter; lb-ft = pound foot; dB = decibel;
    cal Cal = calorie; kcal = kilocalorie; IU = international unit; cc = cubic centimeter;
    mEq = milliequivalent; mIU = milli-international unit; AU = astronomical unit;
    ° º = degree; °C ºC ℃ = degree Celsius; °F ºF ℉ = degree Fahrenheit; ¢ = cent;
    pt pts = point; reb = rebound; ast = assist; pc pcs = piece; pk = pack; pp = percentage point;
    tab = tablet; pg = picogram; bbl = barrel; lm = lumen; deg = degree;
    dBm = D.B.M; dBA = decibel; kDa = kilodalton; gpm = gallon per minute;
    cfm = cubic foot per minute; ga = gauge; spd = speed; sf = square foot;
    Å \u212b = angstrom; plt plts = pallet"""
)
_UNITS |= {
    sign: _UNITS[symbol]
    for sign in map(chr, range(ord("㎀"), ord("㏟")))
    if (symbol := unicodedata.normalize("NFKC", sign)) in _UNITS
}
# These are units only in certain contexts.
_AMBIGUOUS = table(
    """in " ” ″ '' = inch; ' ’ ′ = foot; s = second; d = day; A = amp; F = degree Fahrenheit;
    C = degree Celsius; c = cup; p = penny; pt = pint; T = tablespoon; t = teaspoon;
    U = unit; w = week; y = year"""
)
_SIDES = table("W = wide; L = long; H = high; D = deep")
_IRREGULAR = table("foot = feet; penny = pence") | {
    name: name for name in ("horsepower", "dozen", "gauge", "speed", "M")
}
_MODIFIERS = table("sq ² 2 = square; cu ³ 3 = cubic; fl = fluid")
_RATE_NOUNS = word_set(
    "second minute hour day night week month quarter year person user seat unit item serving share "
    "mile gallon"
)
_PER = (
    _UNITS
    | table("s = second; d = day; ea = each; pp pax = person; in = inch; nt = night; qtr = quarter")
    | {word: word for word in _RATE_NOUNS}
)

SYMBOLS = frozenset(_UNITS)
UNIT = rf"{either([*_UNITS, 'sq', 'cu', 'fl'])}(?![\p{{L}}&])"
_IN_FULL = either(
    "cup teaspoon tablespoon stick pint quart gallon liter litre ounce pound gram kilo kilogram "
    "ton inch foot yard mile meter metre acre second minute hour day point percent tank tablet"
)
MEASURE = rf"(?:{UNIT}|{_IN_FULL}\b|in\.|c\.)"
"""Matches a unit's symbol, or its full name in the singular."""
_NAMED = r"(?:(?P<modifier>sq|cu|fl)\.? ?)?(?P<unit>{})(?P<modifier>[²³]|(?<=m|ft)[23]\b)?"
_FIGURE = f"[0-9{VULGAR}]"
_DOT = r"(?:\.(?=[,;:/]| [\p{Ll}0-9(]))?"
_HEAD = regex.compile(r"\w+(?= per | of | Celsius| Fahrenheit|$)")
_is_one = follows(rf"(?:(?<![0-9.,/])1|{PART}) ?|-")


def _name(match: Match, names: dict[str, str], is_one: bool) -> str:
    def several(head: Match) -> str:
        return head[0] if head[0].endswith("hertz") else _IRREGULAR.get(head[0], plural(head[0]))

    name = (names if match["unit"] in names else _AMBIGUOUS)[match["unit"]]
    return phrase(
        _MODIFIERS.get(match["modifier"]), name if is_one else _HEAD.sub(several, name, count=1)
    )


def _unit(match: Match, names: dict[str, str] = _UNITS) -> str:
    return _name(match, names, _is_one(match) or describes_noun(match))


def article(measure: str) -> str:
    name = _UNITS.get(measure, measure)
    return "an" if name.startswith((*"aeio", "hour")) else "a"


def _height(match: Match) -> str:
    feet, inches = match["feet"], match["inches"]
    foot, inch = "foot" if feet == "1" else "feet", "inch" if inches == "1" else "inches"
    return phrase(cardinal(feet), foot, cardinal(inches), inch)


def _rate(match: Match) -> str:
    words = _name(match, _PER, is_one=True) if match["unit"] else ""
    words = words.replace("square second", "second squared")
    return words if words == "each" else phrase("per", words)


_AFTER_FIGURE = rf"(?=[^0-9 ])(?<={_FIGURE} ?)"
_SIZE = r"(?:long|wide|tall|high|deep|thick|apart|of|x|by)\b"
_WEATHER = (
    "oven preheat bake roast temperature temperatures temp high highs low lows fever heat cook "
    "degrees cpu gpu thermostat weather forecast fridge freezer"
)
_INGREDIENTS = either("of sugar salt butter oil olive flour honey vanilla baking water milk rice")
_INCH_MARK = r"(?:[\"”″]|'')"
_BULK_NOUNS = either(
    "people users views viewers customers subscribers followers copies homes units barrels "
    "tonnes tons passengers visitors jobs votes voters shares doses households residents downloads"
)
_PERIODS = either("ago trial warranty term lease window notice left old")
_GEMS = either("diamond sapphire ruby emerald stone gold")
_ELECTRICAL = either("fuse breaker circuit charger outlet current")
_SURELY_DEGREES = r"[5-9][0-9] ?F|(?:[0-9]{3}|(?<!\w)-[0-9]{1,2}|\.[0-9]) ?[FC]"
_CONVERTED = r"[0-9] ?°?[FC](?: \(|/| or )-?[0-9.]{1,5} ?[FC]"
_WORDS_TOO = word_set("bar bit byte day in tn um cd bu sr ly MV PSI")
"""Symbols in CLDR that more often mean something else after a number."""
_follows_duration_verb = follows(
    r"\b(?i:took|takes?|taking|wait|waited|waiting|lasts?|lasted|spent|eta|duration|runtime|timeout"
    r"|uptime|ttl|delay(?:ed)?|late|snoozed?|cook|bake|simmer|boil|rest|hold|time|timer|expires)\b"
    r"(?: (?:is|was|of|for|by|in|to|me|us|about|around|only|just|another|over|under|nearly)){0,2}"
    r":? ~?[0-9.–-]{1,7} ?"
)
_follows_short_span = follows(
    r"\b(?i:in|for|after|every|within|last|past|next) (?:~|about )?(?:[0-9]{1,2}[-–])?[1-9][0-9]? ?"
)
_precedes_time_word = precedes(
    r" (?:ago|late|later|early|earlier|wait|delay|break|call|meeting|nap|layover|timeout|session"
    r"|workout|timer|drive|ride|commute|read|interval|window)\b"
)
_precedes_length_word = precedes(r" (?:long|wide|tall|high|deep|thick|apart|of|above|below)\b")
_is_about_distance = mentions(
    "turn exit walk walked ran swim swam depth deep height distance radius cable rope wall fence "
    "dive climb meters metres km cm away spaced plant posts accurate accuracy range"
)
_is_about_millions = mentions(
    "revenue sales profit population raised worth valuation funding budget turnover audience "
    "cash debt deficit loss salary jackpot health xp coins"
)
_precedes_plural = precedes(
    rf"(?! (?:cables|ropes|poles|lengths|walls|waves|more|per|left)){COUNTED}"
)
_follows_space = follows(" ")
_is_trip = precedes(r"(?<=\b(?:[1-4]?[0-9]) ?m) (?:walk|run|jog)\b")
_is_arriving = mentions("driver courier order delivery ride bus train eta arrives arriving")
_precedes_away = precedes(r" (?:away|out)\b")
_counts_millions = precedes(
    rf" (?:{_BULK_NOUNS}|dollars|euros|pounds|records|rows|tokens|streams|fans|cars|cases)\b"
)


def _bare_m(match: Match) -> str:
    """Reads a lone "m" as minutes, million or meters, depending on its context."""
    if _counts_millions(match):
        return "million"
    is_span = _follows_short_span(match) and not _is_about_distance(match)
    is_wait = _is_trip(match) or (_precedes_away(match) and _is_arriving(match))
    is_time = is_span or is_wait or _follows_duration_verb(match)
    if _precedes_time_word(match) or (is_time and not _precedes_length_word(match)):
        return "minute" if _is_one(match) or describes_noun(match) else "minutes"
    is_count = _is_about_millions(match) or (_precedes_plural(match) and not _follows_space(match))
    if is_count and not (_is_about_distance(match) or _precedes_length_word(match)):
        return "million"
    return _unit(match)


def _from_cldr(match: Match) -> str | None:
    """Reads the rarer units, which `_UNITS` does not list."""
    symbol = match[0]
    if symbol in _UNITS or symbol in _WORDS_TOO or symbol in ("ML", "CM"):
        return None
    if len(symbol) == 1 and not _is_physics(match):
        return None
    noun = cldr.unit(symbol, "en")
    return noun.form(not (_is_one(match) or describes_noun(match))) if noun else None


_is_physics = mentions("force energy thrust torque kinetic joules newtons absolute kelvin")
PASSES = (
    Parser(
        rf"(?<={_FIGURE} ?)(?<!\p{{L}}[0-9]{{1,9}} ?)"
        r"(?:[NJK]|[\p{L}°][\p{L}·⋅]{1,5})(?![\w&'’-])",
        _from_cldr,
    ),
)
_IN_NAME = r"[A-Za-z][0-9]{1,2}(?<![xhmd]..?)"

RULES = (
    Rule(
        r"\b(?<!° ?)(?P<feet>[0-9]{1,2})['’′] ?(?P<inches>1[01]|[0-9](?:\.[0-9])?)"
        rf"(?:{_INCH_MARK}|\b(?<! .{{1,2}}))",
        _height,
    ),
    Rule(r"[kK]t?(?<=\b(?:1[048]|2[24])..?)(?= (?:\w{4,6} )?gold)", lambda _: "karat"),
    Rule(
        # 4K is a screen and 5K a race; 5m is a length and 12B a seat, unless they count.
        rf"(?=[kKmMbB])(?<=[0-9])(?P<scale>[kK](?<!\b(?:[458]|10|14|18|24|[2-6][0-9]00).)|M(?<!\b3M)|bn|mn"
        rf"|[kK](?=[-–][0-9]| BTU)|[kKB](?={COUNTED})(?<!\b[48]K)"
        r"|(?<=\.[0-9]{1,2})B|(?<=10)k|[kK](?=/[uµμ][lL]))\b",
        lambda match: SCALES[match["scale"].lower()],
    ),
    Rule(r"(?:BR|BA|bd|ba)\b(?<=[0-9] ?..)", lambda m: "bath" if m[0][1] in "aA" else "bedroom"),
    Rule(r"/(?<= [2-9]/)(?=[$£€])", lambda _: "for"),
    Rule(r"/(?:(?<=[0-9] ?(?:BR|bd|bed)/)(?=[0-9])|(?<=[0-9]/)(?=[$£€]))", lambda _: ", "),
    Rule(r"/(?<=[0-9] (?:yrs?|years?|mos?|months?)/)(?=[0-9])", lambda _: "or"),
    Rule(r"/(?<=[0-9] ?V/)(?=[0-9])", lambda _: ", "),
    Rule(r"K(?<=[0-9] K)(?=/[uµμ][lL])", lambda _: "thousand"),
    Rule(r"K\b(?<=\b[2-6][0-9]00 ?K)", lambda _: "kelvin"),
    Rule(r"st\b(?<=[0-9] st)(?= [0-9]{1,2} ?lb)", lambda _: "stone"),
    Rule(rf"ct\b(?<=[0-9][ -]?ct)(?:(?= {_GEMS})|(?<=\.[0-9]{{1,2}} ?ct))", lambda _: "carat"),
    Rule(r"W\b(?<=\b[Ss]ize [0-9.]{1,4}W)", lambda _: "wide"),
    Rule(r"M(?<=[0-9] M)(?= (?:solution|HCl|Na[A-Z]|K[A-Z]|H2))", lambda _: "molar"),
    Rule(r"SF\b(?<=[0-9]{3} SF)", lambda _: "square feet"),
    Rule(r"ac\b(?<=802\.11ac)", lambda _: "A.C"),
    Rule(r"ct\b(?<=[0-9]{2}[ -]?ct)", lambda _: "count"),
    Rule(
        r"[WLHD]\b(?<=(?:[0-9][\"”″]|[0-9] ?(?:in|[cm]m) ) ?.)(?:(?= ?[x×])|(?<=[x×].{3,12}))",
        lambda match: _SIDES[match[0]],
    ),
    Rule(r"pc(?<=\.[0-9]{1,2}pc)\b", lambda _: "percent"),
    Rule(r"in(?<=[0-9]-in)\.(?= \p{Ll})", lambda _: "inch"),
    Rule(r"['′](?<=° ?[0-9]{1,2}.)", lambda _: "minutes"),
    Rule(r"[\"″](?<=° ?[0-9]{1,2}['′] ?[0-9.]{1,5}.)", lambda _: "seconds"),
    Rule(
        r"m(?<=[0-9]h ?[0-9]{1,2}m)\b|m(?<=[0-9]m)(?= ?[0-9]{1,2}s\b)",
        lambda match: "minute" if _is_one(match) else "minutes",
    ),
    Rule(r"m(?<=[0-9]y [0-9]{1,2}m)\b", lambda match: "month" if _is_one(match) else "months"),
    Rule(rf"(?P<unit>m)(?<={_FIGURE} ?m)(?<!{_IN_NAME}m)(?![\w²³&/'’]|\.\w){_DOT}", _bare_m),
    Rule(
        rf"{_AFTER_FIGURE}(?P<unit>"
        rf"c(?=\. [a-z]| {_INGREDIENTS})"
        rf"|in(?:(?<=[0-9]in)\b|(?=\.|[,;)]| {_SIZE}| \([0-9]|$)(?!\. \p{{Lu}}))"
        # A mark that closes a quotation is no unit.
        r"|(?<! )(?:[″′]|(?:\"|”|'')(?<!(?:^|[ (])[\"“][^\"”]{1,200}.)"
        r"|['’](?!(?!x[0-9])\w)(?<!(?:^|[ (])['‘](?:[^'’]|['’](?=\p{L})){1,200}.))"
        r"|s\b(?<=(?:(?<!\p{L}-?|[0-9])[0-9]{1,2}|\b[0-9]{2}0|[0-9]m[0-9]{1,2})s)"
        r"|d(?<=[0-9]d)(?= [0-9]{1,2}h\b)"
        rf"|[dwy](?= {_PERIODS}\b|/wk)|y(?<=[0-9]y)(?= [0-9]{{1,2}}mo?\b)"
        r"|w(?<=[0-9]w)(?= ?[0-6]d\b)|d\b(?<=[0-9]w ?[0-6]d)"
        rf"|A\b(?:(?<=[0-9] ?V[ ,/]{{1,2}}[0-9.]{{1,4}} ?A)|(?= {_ELECTRICAL}))"
        rf"|[FC]\b(?!-)(?<={near(_WEATHER)}[0-9] ?.|{_SURELY_DEGREES}|{_CONVERTED})"
        rf"|(?<= )[Tt](?=\.? {_INGREDIENTS})"
        r"|U(?= (?:of )?insulin|/m?L\b)"
        r"|p\b(?<!(?:144|240|360|480|720|[0-9]{4})p| p)"
        r"|pt(?=\.? (?:of )?(?:milk|cream|water|beer))"
        rf"){_DOT}",
        lambda match: _unit(match, _AMBIGUOUS),
    ),
    Rule(
        rf"(?=[^0-9 ])(?<={_FIGURE}(?:[ -]|[kKM+] | [mb]illion )?)"
        rf"(?!pp\.? ?[0-9]|(?<= )(?<!\.[0-9]{{1,2}} )pp\b)"
        rf"(?!(?<={_IN_NAME})\w\b|(?<=[ -])[A-Z][0-9])"
        + _NAMED.format(rf"{either(_UNITS)}|(?<=(?:sq|cu)\.? ?)in")
        + rf"(?:(?<=[°º])|(?![\p{{L}}&]|['’]\w)){_DOT}",
        _unit,
    ),
    Rule(
        rf"/(?<=(?:{_FIGURE}[%¢kKM]?(?: ?[\p{{L}}.]{{1,12}}[23²³]?){{0,2}})(?:/[a-z]{{1,12}})?/)"
        rf"(?:{_NAMED.format(either(_PER))}(?!\p{{L}}){_DOT}"
        r"|(?<=\p{L}/)(?=100 ?[a-zL]{1,2}\b|[0-9.]{1,3} ?m[lL]\b|1\.73|24 ?h)"
        r"|(?<=[$£€₹][0-9.,]{1,12}(?:/[a-z]{1,12})?/)(?=\p{L}))",
        _rate,
    ),
    # Some units are unambiguous even without a number.
    Rule(
        rf"\b(?P<unit>yr|wk|mo|hr)\b(?<=\b(?:this|next|last|each|every|an?) ..){_DOT}",
        lambda match: _name(match, _UNITS, is_one=True),
    ),
    Rule(
        rf"(?=[^ ])(?:(?<=\bper ){_NAMED.format(either(_UNITS))}(?![\w&]){_DOT})",
        lambda match: _name(match, _UNITS, is_one=True),
    ),
    Rule(
        r"\b(?P<unit>km|mg|mmol|MB)/(?P<per>h|s|dL|L|kg)\b",
        lambda match: f"{_unit(match)} per {_PER[match['per']]}",
    ),
    Rule(r"(?P<unit>°[CF]\b|[℃℉]|\b(?:lbs|hrs|mins|yrs|mph)\b)" + _DOT, _unit),
)
