"""Abbreviations that are said in full. `boundaries` keeps their dots from ending a sentence."""

from serve_app.text.english.context import DOT, OPENER, either, table
from serve_app.text.rules import Rule

_BEFORE_NAME = table(
    """Mr = mister; Mrs = missus; Dr = doctor; Drs = doctors; Prof = professor; St = saint;
    Mt = Mount; Ft = Fort; Sen = Senator; Gov = Governor; Lt = Lieutenant; Capt = Captain;
    Sgt = Sergeant; Cpl = Corporal; Pvt = Private; Cmdr = Commander; Pres = President;
    Supt = Superintendent; Atty = Attorney"""
)
_DOTTED_BEFORE_NAME = table(
    """Col = Colonel; Gen = General; Maj = Major; Adm = Admiral; Rep = Representative;
    Rev = Reverend; Hon = Honorable; Fr = Father; Det = Detective; Sr = Senior"""
)
_BEFORE_NUMBER = table(
    """No = number; Nos = numbers; p pg = page; pp = pages; fig = figure; figs = figures;
    vol = volume; ch chap = chapter; sec = section; art = article; para = paragraph;
    ep = episode; ver = version; ext = extension; tel = telephone; ref = reference; rm = room;
    ste = suite; apt = apartment; fl = floor; rt = route; exp = expires; c ca = circa;
    min = minimum; max = maximum; op = opus; eq = equation; reg = regular; Cat = category"""
)
_ANYWHERE = table(
    """approx = approximately; appt = appointment; acct = account; dept = department;
    govt = government; bldg = building; hwy = highway; rte = route; blvd = boulevard;
    pkwy = parkway; qty = quantity; amt = amount; pmt = payment; avg = average; mgr = manager;
    mgmt = management; asst = assistant; attn = attention; intl = international; pkg = package;
    misc = miscellaneous; incl = including; excl = excluding; vs = versus; etc = et cetera;
    Jr = Junior; Sr = Senior; Ltd = Limited; Inc = Incorporated; Corp = Corporation;
    Bros = Brothers; Assn = Association; Univ = University; Dr = doctor; e.g = for example;
    i.e = that is; a.k.a = also known as; w/o = without; c/o = care of; b/c = because;
    n/a N/A = not applicable; y/o y.o = years old; YoY y/y = year over year; YTD = year to date;
    QoQ q/q = quarter over quarter; Ph.D = P.H.D; Ctrl = Control; Cmd = Command; Esc = Escape;
    p.a = per annum; pls = please; thx = thanks; mtg = meeting; tmrw = tomorrow; ea = each"""
)
_DOTTED = table(
    """est = estimated; esp = especially; cf = compare; viz = namely; min = minimum; max = maximum;
    bal = balance; Co = Company; Ave = Avenue; Rd = Road; Apt = Apartment; Esq = Esquire;
    lg = large; temp = temperature"""
)


def _expand(names: dict[str, str], then: str) -> Rule:
    """Returns a rule that expands each name, also capitalised, where the pattern `then` follows."""
    names = {key[0].upper() + key[1:]: name for key, name in names.items() if len(key) > 1} | names
    return Rule(
        rf"\b(?<![.'’/])(?P<short>{either(names)})\b{then}", lambda match: names[match["short"]]
    )


TITLES = frozenset(_BEFORE_NAME | _DOTTED_BEFORE_NAME)
FORMS = TITLES | {short for short in _ANYWHERE | _DOTTED | _BEFORE_NUMBER if short.isalpha()}
"""Every abbreviation of one word, in its usual letter case."""
_SIZES = table("sm = small; med = medium; lg = large")
_NUMBERED = "account acct order invoice serial model phone policy ref reference tracking case part"

RULES = (
    _expand(_BEFORE_NAME, r"\.?(?= (?:\p{Lu}|(?:and|&) Mrs?\b))"),
    _expand(_DOTTED_BEFORE_NAME, rf"\.(?= (?!{OPENER})\p{{Lu}})"),
    Rule(
        rf"\b[Nn]o(?:\.(?= ?[0-9])(?<!\b(?:is|was|said|says?|or) no\.)"
        rf"|(?<=\b(?i:{either(_NUMBERED)})\.? ..)(?=\.){DOT})",
        lambda _: "number",
    ),
    Rule(r"\b[Ee]st\.?(?= (?:1[6-9]|20)[0-9]{2}\b)", lambda _: "established"),
    _expand(
        _BEFORE_NUMBER,
        r"(?:\.(?= ?[$#]?[0-9]|(?<=\w{2}\.) [IVX]{2,5}\b)"
        r"|(?<=Apt|Ste|Rm|Fl|[Ee]xt|Vol|Fig|pp)(?= #?[0-9]))",
    ),
    Rule(r"\by/?o\b(?<=\b[Aa]n? [0-9]{1,3} ?y/?o)", lambda _: "year old"),
    _expand(_ANYWHERE, rf"(?![/'’]\w){DOT}"),
    _expand(_DOTTED, rf"(?=\.(?!\w))(?!(?<=[Mm]ax|[Mm]in|[Tt]emp)\.(?: \p{{Lu}}|\W{{0,4}}$)){DOT}"),
    Rule(r"\b[Ww]/(?<![\w/]..)(?= |\p{L}{2})", lambda _: "with"),
    Rule(r"\bv\.(?<=\p{L} v\.)(?= \p{Lu})", lambda _: "versus"),
    Rule(rf"\bfl(?<=[0-9](?:st|nd|rd|th) fl)\b{DOT}", lambda _: "floor"),
    Rule(r"\b(?<=[0-9] )(?P<size>med(?=\.)|sm|lg)\.?(?= \p{Ll})", lambda m: _SIZES[m["size"]]),
    Rule(r"\bc\.(?<=[0-9](?:st|nd|rd|th) c\.)(?= (?:BC|AD|CE|\p{Ll}))", lambda _: "century"),
    Rule(r"\bDel\b(?<=\+ ?Del)", lambda _: "Delete"),
    Rule(r"\((?<=\p{Ll}\()s\)", lambda _: ""),
)
