"""The names of currencies, units and months in any language, from Unicode's CLDR through Babel.

A language's tables are built when they are first used. These functions only look names up: whether
"ALL" or "ha" is a currency or a unit in a given sentence is for the caller to decide.
"""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import regex
from babel import Locale
from babel.core import get_global

from serve_app.text.notation import spellings


@dataclass(frozen=True)
class Noun:
    one: str
    other: str

    def form(self, plural: bool) -> str:
        return self.other if plural else self.one


def invariable(names: Mapping[str, str]) -> dict[str, Noun]:
    """Makes nouns whose singular and plural are the same."""
    return {key: Noun(name, name) for key, name in names.items()}


# Babel leaves out CLDR's narrow and variant symbols.
_NARROW_SYMBOLS = spellings("""
    ₽=RUB ₺=TRY ৳,৲=BDT ฿=THB ₴=UAH ₦=NGN ₸=KZT ₡=CRC ₲=PYG ₵=GHS ₭=LAK ₮=MNT ₼=AZN ₾=GEL ֏=AMD
    ؋=AFN ៛=KHR ﷼=IRR ⃀=KGS ⃁=SAR ₨,૱,௹=INR ₣=FRF ₤=ITL ₧=ESP ₯=GRD ₢=BRR ₳=ARA ₶=FRF ₠=XEU
    US$,U$S,U$=USD C$=CAD AU$=AUD S$=SGD JP¥=JPY RD$=DOP AR$=ARS COL$=COP CLP$=CLP S/,S/.=PEN
    zł=PLN Kč=CZK RMB=CNY
""")

# Maps spellings that CLDR does not list to the ones that it does.
_UNIT_VARIANTS = spellings("""
    Km,KM,kms=km CM=cm um=μm Kg,KG,kgs=kg ug,mcg=μg lbs=lb yds=yd ml,ML=mL cl=cL dl=dL hl=hL
    ul,μl=μL cc=mL KB=kB gb=GB mb=MB tb=TB mbps=Mbps
    hrs=h mins=min KW,kw,Kw=kW KWh,kwh,Kwh,KWH,kW·h,KW·h=kWh mah,MAH=mAh
    KV,kv=kV KJ=kJ Kcal=kcal hz=Hz KHz,khz=kHz Mhz,mhz=MHz Ghz,ghz=GHz hpa=hPa kpa=kPa Mpa=MPa
    kmh,kph,kmph,Km/h,KM/H=km/h MPH=mph Nm,N·m=N⋅m °c=°C °f=°F BTU=Btu PSI=psi tbsp=Tbsp
    mg/dl=mg/dL mmol/l=mmol/L l/100km=L/100km
""")
# CLDR gives these symbols to several units, or to one that is seldom meant.
_UNIT_CHOICES = spellings("""
    m=length-meter d=duration-day px=graphics-pixel ppi=graphics-pixel-per-inch
    °=angle-degree kcal=energy-kilocalorie gal=volume-gallon l=volume-liter
""")
_RARE_UNITS = regex.compile(
    r"-(?:person|imperial|metric|it|us|jp)$|(?:solar|earth)-|^concentr-(?:item|part|ofglucose)$"
    r"|-(?:ofhg|beaufort|g-force|century|decade|quarter|fortnight|night|em|dot|point|cup|rod|chain"
    r"|slug|furlong|fathom|parsec|milliinch|carat|karat|grain|drop|dram|jigger|pinch|dunam|dalton"
    r"|light-speed|astronomical-unit|mile-scandinavian|dessert-spoon|poundal|dyne|katal|rankine"
    r"|arc-minute|arc-second|picometer|megaliter|stone|revolution|density)(?<!(?:meter|inch)-ofhg)$"
)
_PREFIXES = {"n": -9, "μ": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12}
_PREFIXED = "kV mV MV μA kA kΩ MΩ μF nF mF MJ GJ kN μL ng mmol μmol nmol THz TW GPa mSv μSv"
_PER_SECOND = {"bps": "bit", "kbps": "kb", "Kbps": "kb", "Mbps": "Mb", "Gbps": "Gb"}
_BY_THE_HOUR = ("W", "MW", "GW", "TW", "A", "mA")


def currency_code(written: str) -> str | None:
    """Returns the ISO 4217 code for a sign ("₽", "HK$"), or for a current code in any case."""
    codes = currency_codes()
    return codes.get(written) or codes.get(unicodedata.normalize("NFKC", written).upper())


def currency(written: str, language: str) -> Noun | None:
    """Names a sign or an ISO code: "₽" in Spanish is "rublo ruso", "rublos rusos"."""
    code, locale = currency_code(written), _locale(language)
    if code is None or code not in locale.currencies:
        return None
    # Babel has no public accessor for the forms of a name, only for a formatted amount.
    forms = locale._data["currency_names_plural"].get(code, {})
    other = forms.get("other", locale.currencies[code])
    # A remark in brackets tells two currencies of one name apart, as in "franc CFA (BEAC)".
    return Noun(*(regex.sub(r" ?[(（].*", "", name) for name in (forms.get("one", other), other)))


def unit(symbol: str, language: str) -> Noun | None:
    """Names a unit's symbol: "hPa" in French is "hectopascal", "hectopascals"."""
    return units(language).get(unit_key(symbol))


def unit_key(symbol: str) -> str:
    """Returns a symbol's key in `units`: "㎡" and "m²" become "m2", and "ºC" becomes "°C"."""
    return unicodedata.normalize("NFKC", symbol.replace("º", "°")).replace("∕", "/")


@cache
def units(language: str) -> Mapping[str, Noun]:
    """Returns the name of every known unit, by its international symbol."""
    patterns = _locale(language)._data["unit_patterns"]
    names: dict[str, Noun] = {}
    for symbol, identifier in _unit_identifiers().items():
        forms = patterns.get(identifier, {}).get("long", {})
        pattern = forms.get("other", "")
        # Skip names that surround the number, as in 每小时{0}公里, or that contain symbols.
        if not pattern.startswith("{0}") or regex.search(r"[/\p{S}%‰‱]", pattern):
            continue
        # Where a language has no name for a unit, CLDR gives the symbol again.
        if _bare(pattern) != symbol or symbol in ("bar", "bit", "byte", "mol"):
            names[symbol] = Noun(_bare(forms.get("one", pattern)), _bare(pattern))
    names |= dict(_prefixed(names, language))
    names |= dict(_compounds(names, language))
    return names | {
        typed: names[usual] for typed, usual in _UNIT_VARIANTS.items() if usual in names
    }


@cache
def months(language: str, *, short: bool = False) -> tuple[str, ...]:
    """Returns the names from January to December, as they are written inside a date."""
    names = _locale(language).months["format"]["abbreviated" if short else "wide"]
    return tuple(names[month] for month in range(1, 13))


@cache
def weekdays(language: str, *, short: bool = False) -> tuple[str, ...]:
    """Returns the names from Monday to Sunday."""
    names = _locale(language).days["format"]["abbreviated" if short else "wide"]
    return tuple(names[day] for day in range(7))


@cache
def _locale(language: str) -> Locale:
    return Locale(language.partition("-")[0])


@cache
def currency_codes() -> Mapping[str, str]:
    """Maps each known sign and code to its ISO 4217 code."""
    in_use = {
        code: code
        for currencies in get_global("territory_currencies").values()
        for code, _, withdrawn, is_tender in currencies
        if is_tender and not (withdrawn and withdrawn[0] < 2020)
    }
    symbols = {
        symbol: code
        for code, symbol in _locale("en").currency_symbols.items()
        if code in in_use and regex.fullmatch(r"[A-Z]*\p{Sc}?", symbol)
    }
    return in_use | symbols | _NARROW_SYMBOLS


@cache
def _unit_identifiers() -> Mapping[str, str]:
    """Maps each symbol to CLDR's identifier, by the short forms of the root locale and English."""
    identifiers: dict[str, str] = {}
    for language in ("root", "en"):
        for identifier, widths in _locale(language)._data["unit_patterns"].items():
            forms = widths["short"]
            symbol = unit_key(_bare(forms.get("one", forms.get("other", ""))))
            if symbol and " " not in symbol and not _RARE_UNITS.search(identifier):
                identifiers.setdefault(symbol, identifier)
    return identifiers | _UNIT_CHOICES


def _prefixed(names: Mapping[str, Noun], language: str) -> Iterator[tuple[str, Noun]]:
    """Yields units that CLDR names only by a prefix and a base, such as kilovolts."""
    patterns = _locale(language)._data["compound_unit_patterns"]
    for symbol in _PREFIXED.split():
        prefix = patterns[f"10p{_PREFIXES[symbol[0]]}"]["long"].get("prefix")
        if prefix and (base := names.get(symbol[1:])):
            # Portuguese prefixes are listed with the accent that they have only before "metro".
            prefix = prefix.replace("ô{", "o{").replace("í{", "i{")
            yield symbol, Noun(prefix.format(base.one), prefix.format(base.other))


def _compounds(names: Mapping[str, Noun], language: str) -> Iterator[tuple[str, Noun]]:
    """Yields rates and products, such as megabits per second and ampere hours."""
    per = _locale(language)._data["unit_patterns"]["duration-second"]["long"]["per"]
    for symbol, counted in _PER_SECOND.items():
        if (base := names.get(counted)) and "/" not in per:
            yield symbol, Noun(_bare(per.format(base.one)), _bare(per.format(base.other)))
    for symbol in _BY_THE_HOUR:
        if base := names.get(symbol):
            yield f"{symbol}h", Noun(*(_hours_of(base, names, plural) for plural in (False, True)))


def _hours_of(base: Noun, names: Mapping[str, Noun], plural: bool) -> str:
    """Names a unit such as the ampere hour, by copying how the language forms "kilowatt-hour"."""
    for watts in (names["kW"], names["W"]):
        for inflected in (plural, False):
            _, found, hours = names["kWh"].form(plural).partition(watts.form(inflected))
            if found:
                return base.form(inflected) + hours
    return f"{base.form(plural)} {names['h'].one}"


def _bare(pattern: str) -> str:
    """Returns a CLDR pattern's words, without the placeholder for the number."""
    return " ".join(pattern.replace("{0}", "").replace("’", "'").split())
