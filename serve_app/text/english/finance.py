"""The shorthand of markets, accounts and company reports."""

from collections.abc import Callable

from serve_app.text.english.context import follows, is_among_capitals, mentions, precedes, table
from serve_app.text.english.currencies import currency_name, is_currency_code
from serve_app.text.english.glossary import Terms, spelled
from serve_app.text.english.words import cardinal, letters, ordinal, year
from serve_app.text.notation import phrase
from serve_app.text.rules import Match, Parser

_is_finance = mentions(
    "stock stocks share shares ticker price earnings revenue sales profit margin growth market "
    "trading trades traded closed rose fell gained dropped up down yield yields bond bonds rate "
    "rates loan mortgage fund funds etf portfolio dividend invest investors quarter fiscal bank "
    "payment transfer account deposit rating rated debt credit ratio valuation inflation treasury"
)
_is_about_accounts = mentions("net loss income earnings eps profit margin variance growth ebitda")
_is_about_debt = mentions("rating rated rates downgraded upgraded bond bonds debt credit grade")
_is_about_bonds = mentions("yield yields treasury treasuries bond bonds note gilt bund swap cagr")
_follows_exchange = follows(
    r"(?:\b(?:NYSE|NASDAQ|Nasdaq|AMEX|LSE|TSX|ASX): ?|\b(?i:ticker|symbol)(?: symbol)?(?: is|:)? )"
)
_follows_figure = follows(r"[0-9][ -]?")
_follows_room = follows(r"\b(?i:room|unit|apt|apartment|suite|gate|seat|flat)\.? ")
_follows_percent = follows(r"% ?")
_precedes_day = precedes(r"[. -]{0,2}[0-9]{1,4}(?![0-9]*(?:\.[0-9]+)? ?%)")
_is_about_keys = mentions("key keys battery unlock unlocks lock door remote tap badge")
_is_about_freight = mentions(
    "freight shipment shipments carrier delivery delivered bol invoice signed driver ltl load"
)
_is_about_farming = mentions("seed seeds reap plant pig pigs piglets")
_is_about_roads = mentions(
    "number physical inspection regulations rules hours truck trucks carrier driver drivers state "
    "approved certified compliance test card federal requires airline airlines complaint"
)
# In capitals among lower-case words, each of these is spelled out if its test passes.
_INITIALISM_CONTEXTS: dict[str, Callable[[Match], bool]] = {
    "FOB": lambda token: not _is_about_keys(token),
    "POD": _is_about_freight,
    "SOW": lambda token: not _is_about_farming(token),
    "DOT": _is_about_roads,
}
_PERIODS = table("Q = quarter; H = half")


def _year(written: str) -> str:
    """Reads a year. Two digits below 70 are a year of this century."""
    return year(written if len(written) == 4 or written > "69" else f"20{written}")


def _period(match: Match) -> str | None:
    if match["kind"] == "H" and (
        match["number"] > "2" or not (match["year"] and _is_finance(match))
    ):
        return None
    if not match["year"] and _follows_room(match):
        return None
    in_year = match["year"] and phrase("of", match["fiscal"] and "fiscal", _year(match["year"]))
    return phrase(ordinal(match["number"]), _PERIODS[match["kind"]], in_year)


def _fiscal_year(match: Match) -> str:
    kind = "fiscal year" if match["kind"] == "FY" else "calendar year"
    return phrase(kind, _year(match["year"]), match["last"] and f"to {year(match['last'])}")


def _currency_pair(match: Match) -> str | None:
    codes = (match["base"], match["quote"])
    if not all(map(is_currency_code, codes)) or {"USD", "EUR", "GBP", "JPY"}.isdisjoint(codes):
        return None
    return " ".join(currency_name(code).one for code in codes)


def _ticker(match: Match) -> str | None:
    is_ticker = match[0].startswith("$") or _follows_exchange(match)
    return letters(match[0].lstrip("$").replace(".", "")) if is_ticker else None


def _loss(match: Match) -> str | None:
    if not _is_about_accounts(match):
        return None
    return phrase("negative", cardinal(match["number"]), match["percent"] and "percent")


def _rating(match: Match) -> str | None:
    if not _is_about_debt(match):
        return None
    grade = f"{'double' if len(match['grade']) == 2 else 'triple'} {match['grade'][0]}"
    return phrase(grade, {"+": "plus", "-": "minus"}.get(match["sign"]))


TERMS = (
    Terms(
        table(
            """MoM m/m M/M = month over month; Y/Y YOY yoy = year over year;
            Q/Q QOQ qoq = quarter over quarter; MTD = month to date; QTD = quarter to date;
            ytd = year to date; 10b-5 = ten B five; 10b5-1 = ten B five one; 10-K = ten K;
            10-Q = ten Q; 8-K = eight K; 20-F = twenty F; 10-Ks = ten Ks; W-2s W2s = W twos"""
        )
        | spelled("P/E P/B P/S D/E A/R A/P")
    ),
    Terms(
        spelled("APR"),
        lambda token: (
            _follows_percent(token) or not (_precedes_day(token) or _follows_figure(token))
        ),
    ),
    Terms(
        spelled(" ".join(_INITIALISM_CONTEXTS)),
        lambda token: _INITIALISM_CONTEXTS[token[0]](token) and not is_among_capitals(token),
    ),
    Terms(table("WoW = week over week"), _follows_percent),
    Terms(
        table("bps = basis points"), lambda token: _is_finance(token) and not _follows_figure(token)
    ),
)
PASSES = (
    Parser(
        r"\((?<=(?:\b(?:is|was|were|of|to)|:) \()(?P<number>[0-9]{1,3}(?:,[0-9]{3}){0,4}"
        r"(?:\.[0-9]{1,3})?)(?:(?P<percent>%)|(?<!\(.))\)",
        _loss,
    ),
    Parser(
        r"(?<![\w.,$-])(?:(?P<number>[1-4])(?P<kind>[QH])"
        r"(?: ?(?P<fiscal>FY)| ?['’]| (?=20[0-9]{2}\b))?(?P<year>(?:19|20)?[0-9]{2})?"
        r"|(?P<year>(?:19|20)[0-9]{2})-?(?P<kind>Q)(?P<number>[1-4])"
        r"|(?P<kind>[QH])(?P<number>[1-4])(?:[ -]?(?P<fiscal>FY) ?['’]?| ?['’]|/|-(?=20))"
        r"(?P<year>(?:19|20)?[0-9]{2}))(?![\w%]|[.,][0-9])",
        _period,
    ),
    Parser(
        r"\b(?P<kind>FY|CY) ?['’]?(?P<year>(?:19|20)?[0-9]{2})"
        r"(?:[-–/](?P<last>(?:20)?[0-9]{2}))?\b(?![.,][0-9])",
        _fiscal_year,
    ),
    Parser(r"\b(?P<base>[A-Z]{3})[/-]?(?P<quote>[A-Z]{3})\b", _currency_pair),
    Parser(r"(?<![\w$])\$?[A-Z]{2,5}(?:\.[AB])?\b", _ticker),
    Parser(r"\b(?P<grade>AAA?|BBB?|CCC)(?:(?P<sign>[+-])(?!\w)|\b)", _rating),
    Parser(
        r"\b(?P<fixed>[0-9]{1,2})/(?P<reset>[16])(?= ARMs?\b)"
        r"|\b(?P<fixed>[1-3])/(?P<reset>1[05])(?=,? (?i:net) ?[0-9])",
        lambda terms: f"{cardinal(terms['fixed'])} {cardinal(terms['reset'])}",
    ),
    Parser(
        r"(?<![\w.,])(?P<years>[0-9]{1,2})-?(?:[Yy]|yr)\b",
        lambda term: f"{cardinal(term['years'])} year" if _is_about_bonds(term) else None,
    ),
)
