"""French, as it is spoken in France."""

import regex
from num2words import num2words

from serve_app.text.romance.language import Gender, Language

_ELIDED = regex.compile(r"\bde (?=[aeiouéèêh])")


def _cardinal(value: int, gender: Gender | None) -> str:
    words: str = num2words(value, lang="fr")
    return words + "e" if gender is Gender.FEMININE and words.endswith("un") else words


def _ordinal(value: int, gender: Gender | None) -> str:
    if value == 1:
        return "première" if gender is Gender.FEMININE else "premier"
    # num2words says "quatre-vingtsième".
    return regex.sub("(?<=vingt|cent)s(?=ième)", "", num2words(value, lang="fr", to="ordinal"))


FRENCH = Language(
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"(?:er|ᵉʳ|(?P<feminine>[èe]?re|ʳᵉ)|i?[èe]me|e|è|ᵉ|nde?)s?",
    last_regnal_ordinal=1,
    century="siècle",
    joined=lambda words: _ELIDED.sub("d'", regex.sub(r"^un (?=mille\b)", "", words)),
    feminine=(
        r"(?!(?:musée|lycée|trophée|côté|été|comité|traité|député|invité|silence|incendie"
        r"|squelette|groupe|mille)s?$)"
        r"(?:\w+(?:[stx]ion|té|ée|ure|ette|elle|[ae]nce|ie|ade|ude|ise|ine|aine|ière|euse|ille"
        r"|esse|onne|ante|che|rice|ate|ute|ole|ande|onde|ase|ose|aise|ace|ope|ogne)"
        r"|fois|nuit|page|place|chambre|livre|ligne|femme|table|porte|carte|lettre|pièce|salle"
        r"|ville|maison|saison|raison|chanson|leçon|région|réunion|boîte|tasse|classe|cuillère"
        r"|pomme|étape|équipe|école|offre|erreur|fleur|couleur|valeur|photo|vidéo|voix|main|part"
        r"|clé|image|plage|note|langue|rue|œuvre|fenêtre|visite|réponse|victoire|victime|marque"
        r"|pizza|goutte|course|banque|vente|faute|série|étoile|île|loi|dent|sœur|alerte)s?"
    ),
    plural="[sx]",
    not_nouns=(
        "après au aux avant avec ce ces chez comme contre dans de depuis des donc du elle en entre "
        "est et il ils je la le les leur mais moins ne nous on ou où par pas plus pour puis que "
        "qui sa sans se sera ses si son sont sous sur un une vers vous était"
    ),
    labels=(
        "numéro page chapitre ligne chambre salle porte étape niveau option article version vol "
        "type groupe phase quai voie º ° # le"
    ),
    plural_from_two=True,
    comma="virgule",
    dot="point",
    minus="moins",
    to="à",
    of="de",
    per="par",
    and_="et",
    and_cents="et",
    percent="pour cent",
    months=(
        *("janvier", "février", "mars", "avril", "mai", "juin", "juillet"),
        *("août", "septembre", "octobre", "novembre", "décembre"),
    ),
    on_the_hour="{hours}",
    past_the_hour="{hours} {minute}",
    feminine_minutes=True,
    time_cue="(?!)",
    day_parts=("du matin", "de l'après-midi", "du soir"),
    currencies={
        "€": ("euro(s)", "centime(s)"),
        "$": ("dollar(s)", "cent(s)"),
        "£": ("livre(s)", "pen(ny|ce)"),
        "¥": ("yen(s)", ""),
        "₹": ("roupie(s)", ""),
        "R$": ("ré(al|aux)", "centavo(s)"),
        "CHF": ("franc(s) suisse(s)", "centime(s)"),
    },
    thousand="mille",
    million="million(s)",
    billion="milliard(s)",
    other_scales="billions?",
    units={"km": "kilomètre(s)", "m": "mètre(s)", "cm": "centimètre(s)", "mm": "millimètre(s)"}
    | {"kg": "kilo(s)", "g": "gramme(s)", "mg": "milligramme(s)", "t": "tonne(s)"}
    | {"l": "litre(s)", "L": "litre(s)", "cl": "centilitre(s)", "ml": "millilitre(s)"}
    | {"h": "heure(s)", "min": "minute(s)", "mn": "minute(s)", "s": "seconde(s)"}
    | {"ms": "milliseconde(s)", "km/h": "kilomètre(s) par heure", "ha": "hectare(s)"}
    | {"m²": "mètre(s) carré(s)", "km²": "kilomètre(s) carré(s)", "m³": "mètre(s) cube(s)"}
    | {"°": "degré(s)", "°C": "degré(s) Celsius", "°F": "degré(s) Fahrenheit"}
    | {"Ko": "kilooctet(s)", "Mo": "mégaoctet(s)", "Go": "gigaoctet(s)", "To": "téraoctet(s)"}
    | {"MB": "mégaoctet(s)", "GB": "gigaoctet(s)", "mL": "millilitre(s)"}
    | {"W": "watt(s)", "kW": "kilowatt(s)", "kWh": "kilowattheure(s)", "V": "volt(s)"}
    | {"Hz": "hertz", "MHz": "mégahertz", "GHz": "gigahertz"}
    | {"kcal": "kilocalorie(s)", "Mbps": "mégabit(s) par seconde"},
    fractions={(1, 2): "un demi", (1, 3): "un tiers", (2, 3): "deux tiers"}
    | {(1, 4): "un quart", (3, 4): "trois quarts"},
    halves=("un demi", "une demie"),
    phone_cue="tél|appel|portable|fax|compose",
    code_cue="code(?! postal)|pin|référence",
    phones_in_pairs=True,
    titles={"M.": "monsieur", "MM.": "messieurs", "Mr": "monsieur", "Mme": "madame"}
    | {"Mmes": "mesdames", "Mlle": "mademoiselle", "Dr": "docteur", "Pr": "professeur"}
    | {"Mgr": "monseigneur", "St": "saint", "Ste": "sainte", "Av.": "avenue", "Bd": "boulevard"}
    | {"bd": "boulevard", "p.": "page", "Tél": "téléphone"},
    abbreviations={"etc": "et cetera", "env": "environ", "p. ex": "par exemple"}
    | {"c.-à-d": "c'est-à-dire", "av. J.-C": "avant Jésus-Christ"}
    | {"apr. J.-C": "après Jésus-Christ"},
    number_sign="numéro",
    symbols={"&": "et", "+": "plus", "=": "égale", "@": "arobase", "±": "plus ou moins"}
    | {"×": "fois", "÷": "divisé par", "²": "au carré", "³": "au cube"},
    address_marks={".": "point", "@": "arobase", "/": "slash", ":": "deux-points", "-": "tiret"}
    | {"_": "tiret bas", "?": "point d'interrogation", "#": "dièse", "&": "et", "=": "égal"}
    | {"%": "pour cent", "+": "plus", "~": "tilde"},
)
