"""Street addresses, compass points and the states of the US."""

from serve_app.text.english.context import DOT, NAME, OPENER, START, either, table
from serve_app.text.english.words import digits, pairs
from serve_app.text.rules import Rule

STREETS = table(
    """St = Street; Ave Av = Avenue; Rd = Road; Blvd = Boulevard; Dr = Drive; Ln = Lane; Ct = Court;
    Pl = Place; Sq = Square; Ter = Terrace; Cir = Circle; Pkwy = Parkway; Hwy = Highway;
    Fwy = Freeway; Expy = Expressway; Trl = Trail; Cres = Crescent"""
)
POINTS = table(
    """N = north; S = south; E = east; W = west; NE = northeast; NW = northwest; SE = southeast;
    SW = southwest; NNE = north-northeast; ENE = east-northeast; ESE = east-southeast;
    SSE = south-southeast; SSW = south-southwest; WSW = west-southwest; WNW = west-northwest;
    NNW = north-northwest"""
)
STATES = table(
    """AL = Alabama; AK = Alaska; AZ = Arizona; AR = Arkansas; CA = California; CO = Colorado;
    CT = Connecticut; DE = Delaware; DC = D.C; FL = Florida; GA = Georgia; HI = Hawaii; ID = Idaho;
    IL = Illinois; IN = Indiana; IA = Iowa; KS = Kansas; KY = Kentucky; LA = Louisiana; ME = Maine;
    MD = Maryland; MA = Massachusetts; MI = Michigan; MN = Minnesota; MS = Mississippi;
    MO = Missouri; MT = Montana; NE = Nebraska; NV = Nevada; NH = New Hampshire; NJ = New Jersey;
    NM = New Mexico; NY = New York; NC = North Carolina; ND = North Dakota; OH = Ohio;
    OK = Oklahoma; OR = Oregon; PA = Pennsylvania; RI = Rhode Island; SC = South Carolina;
    SD = South Dakota; TN = Tennessee; TX = Texas; UT = Utah; VT = Vermont; VA = Virginia;
    WA = Washington; WV = West Virginia; WI = Wisconsin; WY = Wyoming"""
)
# The states as newspapers abbreviate them.
_SHORT_STATES = table(
    """Ala = Alabama; Ariz = Arizona; Ark = Arkansas; Calif = California; Colo = Colorado;
    Conn = Connecticut; Del = Delaware; Fla = Florida; Ga = Georgia; Ill = Illinois; Ind = Indiana;
    Kan = Kansas; Ky = Kentucky; La = Louisiana; Md = Maryland; Mass = Massachusetts;
    Mich = Michigan; Minn = Minnesota; Miss = Mississippi; Mo = Missouri; Mont = Montana;
    Neb = Nebraska; Nev = Nevada; Okla = Oklahoma; Ore = Oregon; Pa = Pennsylvania;
    Tenn = Tennessee; Vt = Vermont; Va = Virginia; Wash = Washington; Wis = Wisconsin;
    Wyo = Wyoming"""
)
_STREET = rf"{either({*STREETS, *STREETS.values(), 'Way', 'Broadway', 'Plaza', 'Loop'})}\b"
_POINT = either(POINTS)
_MOVING = either("moving moves heading headed tracking drifting traveling facing faces gusting")
_NTH = r"[0-9]{1,3}(?:st|nd|rd|th)"
_STREET_NAME = rf"(?:{_POINT}\.? )?(?:(?:{NAME}|{_NTH}) ){{1,3}}"
_ZIP = r"[0-9]{5}(?:-[0-9]{4})?\b"
_HIGHWAY = r"\b(?:I-|US-|Route |Hwy |Highway )[0-9]{1,3}"
_NO_NAME = rf"(?:{OPENER}|{_POINT}\b|Apt|Suite|Ste|Unit)"
# These are also words or other abbreviations, so a comma before them is not enough.
_AMBIGUOUS = either("OK ID MD HI IN OR ME LA MS CT")
# The larger cities of those states.
_CITIES = either(
    "Boise Nampa Meridian Pocatello Falls Tulsa Norman City Baltimore Annapolis Bethesda Rockville "
    "Honolulu Hilo Indianapolis Bloomington Evansville Bend Portland Eugene Salem Beaverton Bangor "
    "Augusta Orleans Rouge Shreveport Lafayette Biloxi Gulfport Hartford Haven Stamford Bridgeport"
)

RULES = (
    Rule(
        rf"{START}[0-9]{{3,5}}(?=[A-Z]? (?:{_STREET_NAME}{_STREET}|Broadway|[NSEW]\.? \p{{Lu}}))",
        lambda match: pairs(match[0]),
    ),
    Rule(
        rf"(?=[0-9])(?<=\b{either({*STATES, *STATES.values()})},? ){_ZIP}", lambda m: digits(m[0])
    ),
    # Before a name, St. and Dr. are titles, unless a street's name has come first.
    Rule(
        rf"\b(?P<street>{either(STREETS)})\b(?<=(?:{NAME}|{_NTH}) \w{{2,4}})"
        rf"(?:(?<!St|Dr)|(?!\.? (?!{_NO_NAME})\p{{Lu}})"
        rf"|(?<=(?:\b[0-9]{{1,5}} {_STREET_NAME}(?<![AP]M )|{_NTH} ).."
        rf"|(?:Main|Wall|High) St)){DOT}",
        lambda match: STREETS[match["street"]],
    ),
    Rule(
        rf"\b(?=[NSEW])(?:(?<=[0-9] |\b(?:on|at|to) )(?P<point>{_POINT})\.?"
        rf"(?= {_STREET_NAME}{_STREET})"
        rf"|(?<=[0-9]{{3}} )(?P<point>{_POINT})\.(?= (?!{OPENER})\p{{Lu}})"
        rf"|(?<={_STREET}\.? |[0-9]° ?|°[0-9 .′']{{1,12}}[′'″\"] ?|{_HIGHWAY} "
        rf"|\b{_MOVING}(?: to the| toward the)? "
        r"|\b(?i:winds?)(?: are| is| will be)?(?: from the| out of the)?:? )"
        rf"(?P<point>{_POINT})\b(?!['’&-])|(?P<point>{_POINT})(?=(?<=NN[EW]|SSW|W[NS]W)\b| winds?\b"
        r"| of\b(?<=[NS][EW] of|(?:km|mi|miles) . of)))",
        lambda match: POINTS[match["point"]],
    ),
    Rule(
        rf"\b(?=[A-Z]{{2}}\b)(?:(?<=\p{{Ll}},? )(?=.. {_ZIP})|(?<=\p{{Lu}}\p{{Ll}}{{2,20}}, )"
        rf"(?:(?!{_AMBIGUOUS})|(?<=(?:\b[Ii]n|\bnear|{_STREET}\.?,) (?:{NAME}\.? ){{0,2}}{NAME}, "
        rf"|\b(?:to|from|for|left|of|and|at) {NAME}, |\b{_CITIES}, )(?!OK\?)))"
        rf"{either(STATES)}\b",
        lambda match: STATES[match[0]],
    ),
    Rule(
        rf"\b(?=[A-Z])(?<=\b(?:in|of|from|to|near) (?:{NAME}\.? ){{0,2}}{NAME}, |\b[DR]-)"
        rf"(?P<state>{either(_SHORT_STATES)})(?=\.){DOT}"
        rf"|\b(?=[A-Z])(?<={NAME}, )(?P<state>{either(_SHORT_STATES)})\.(?=,)"
        rf"|\b(?P<state>Ariz|Calif|Fla|Okla|Tenn)(?=\.){DOT}",
        lambda match: _SHORT_STATES[match["state"]],
    ),
)
