"""Italian."""

import regex
from num2words import num2words

from serve_app.text.romance.language import Gender, Language

_JOINS = (
    (regex.compile(r"^un mila\b"), "mille"),
    (regex.compile(r"(?<=\w) (?=mila\b)"), ""),
    (regex.compile(r"\buna (?=[aeiou])"), "un'"),
    (regex.compile(r"\bal (?=[aeiou])"), "all'"),
    (regex.compile(r"\bun (?=s[^aeiou]|[zxy]|gn|ps)"), "uno "),
)


def _spelled(value: int, form: str) -> str:
    # num2words says "centodicotto" and "centotre", and pauses inside a long number.
    words: str = num2words(value, lang="it", to=form)
    return regex.sub(r"\Btre\b", "tré", words.replace("dicott", "diciott").replace(",", ""))


def _cardinal(value: int, gender: Gender | None) -> str:
    if value == 1 and gender:
        return "una" if gender is Gender.FEMININE else "un"
    return _spelled(value, "cardinal")


def _ordinal(value: int, gender: Gender | None) -> str:
    words = _spelled(value, "ordinal")
    return words[:-1] + "a" if gender is Gender.FEMININE else words


def _joined(words: str) -> str:
    for pattern, replacement in _JOINS:
        words = pattern.sub(replacement, words)
    return words


ITALIAN = Language(
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"º|(?P<feminine>[ª^])",
    last_regnal_ordinal=39,
    century="secolo",
    joined=_joined,
    feminine=(
        r"(?!(?:problema|tema|sistema|programma|clima|pianeta|poema|cinema|schema|diploma|mila)$)"
        r"(?:\w+(?:[aà]|[zsg]ione|trice)|notte|chiave|classe|parte|nave|mano|foto|moto|auto|serie"
        r"|frase|fase|torre|madre|legge|rete|voce|immagine|riunione|canzone|colazione|lezione)"
    ),
    plural="[eià]|euro",
    not_nouns=(
        "ad agli ai al all alla alle allo che ci come con da dal dalla degli dei del della delle "
        "di dopo ed era fra gli ha il in la le lo ma meno ne nei nel nella non oppure per più poi "
        "sarà se si sono su sul sulla tra un una uno ogni"
    ),
    labels=(
        "numero pagina capitolo linea camera stanza sala porta passo livello opzione articolo "
        "piano versione volo tipo gruppo fase binario canale º ° #"
    ),
    comma="virgola",
    dot="punto",
    minus="meno",
    to="a",
    of="di",
    per="al",
    and_="e",
    and_cents="e",
    percent="per cento",
    months=(
        *("gennaio", "febbraio", "marzo", "aprile", "maggio", "giugno", "luglio"),
        *("agosto", "settembre", "ottobre", "novembre", "dicembre"),
    ),
    on_the_hour="{hour}",
    past_the_hour="{hour} e {minute}",
    time_cue="ore|d?alle|delle|le",
    day_parts=("del mattino", "del pomeriggio", "di sera"),
    currencies={
        "€": ("euro", "centesim(o|i)"),
        "$": ("dollar(o|i)", "centesim(o|i)"),
        "£": ("sterlin(a|e)", "pen(ny|ce)"),
        "¥": ("yen", ""),
        "₹": ("rupi(a|e)", ""),
        "R$": ("real", "centesim(o|i)"),
        "CHF": ("franc(o|hi) svizzer(o|i)", "centesim(o|i)"),
    },
    thousand="mila",
    million="milion(e|i)",
    billion="miliard(o|i)",
    other_scales="bilion[ei]",
    units={"km": "chilometr(o|i)", "m": "metr(o|i)", "cm": "centimetr(o|i)"}
    | {"mm": "millimetr(o|i)", "kg": "chil(o|i)", "g": "gramm(o|i)", "mg": "milligramm(o|i)"}
    | {"t": "tonnellat(a|e)", "l": "litr(o|i)", "L": "litr(o|i)", "ml": "millilitr(o|i)"}
    | {"h": "or(a|e)", "min": "minut(o|i)", "s": "second(o|i)", "ms": "millisecond(o|i)"}
    | {"km/h": "chilometr(o|i) all'ora", "m²": "metr(o|i) quadrat(o|i)"}
    | {"mq": "metr(o|i) quadrat(o|i)", "km²": "chilometr(o|i) quadrat(o|i)"}
    | {"m³": "metr(o|i) cub(o|i)", "°": "grad(o|i)", "°C": "grad(o|i) Celsius"}
    | {"°F": "grad(o|i) Fahrenheit", "KB": "kilobyte", "MB": "megabyte", "GB": "gigabyte"}
    | {"TB": "terabyte", "W": "watt", "kW": "chilowatt", "kWh": "chilowattora", "V": "volt"}
    | {"Hz": "hertz", "MHz": "megahertz", "GHz": "gigahertz"}
    | {"kcal": "chilocalori(a|e)", "Mbps": "megabit al secondo"},
    fractions={(1, 2): "un mezzo", (1, 3): "un terzo", (2, 3): "due terzi"}
    | {(1, 4): "un quarto", (3, 4): "tre quarti"},
    halves=("mezzo", "mezza"),
    phone_cue="tel|chiam|cell|whatsapp|fax|numero (?:è|verde)",
    code_cue="codice|pin|cap|password",
    titles={"Sig": "signor", "Sig.ra": "signora", "Sig.na": "signorina", "Sigg": "signori"}
    | {"Dott": "dottor", "Dott.ssa": "dottoressa", "Dr": "dottor", "Dr.ssa": "dottoressa"}
    | {"Prof": "professor", "Prof.ssa": "professoressa", "Ing": "ingegner", "Avv": "avvocato"}
    | {"Arch": "architetto", "On.": "onorevole", "P.za": "piazza", "V.le": "viale"}
    | {"C.so": "corso", "Pag": "pagina", "Tel": "telefono", "Art.": "articolo"},
    abbreviations={"ecc": "eccetera", "etc": "eccetera", "ad es": "ad esempio", "ca": "circa"}
    | {"a.C": "avanti Cristo", "d.C": "dopo Cristo"},
    number_sign="numero",
    symbols={"&": "e", "+": "più", "=": "uguale a", "@": "chiocciola", "±": "più o meno"}
    | {"×": "per", "÷": "diviso", "²": "al quadrato", "³": "al cubo"},
    address_marks={".": "punto", "@": "chiocciola", "/": "barra", ":": "due punti"}
    | {"-": "trattino", "_": "trattino basso", "?": "punto interrogativo", "#": "cancelletto"}
    | {"&": "e", "=": "uguale", "%": "per cento", "+": "più", "~": "tilde"},
)
