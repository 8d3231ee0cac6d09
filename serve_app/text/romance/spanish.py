"""Spanish."""

import regex
from num2words import num2words

from serve_app.text.romance.language import Gender, Language

_ONE_BEFORE_SCALE = regex.compile(r"uno(?= (?:mil|billon))")
_BELOW_MILLIONS = regex.compile(r"(?:ientos|uno$)(?!.*ill[oó]n)")


def _cardinal(value: int, gender: Gender | None) -> str:
    # num2words says "veintiuno mil".
    words = _ONE_BEFORE_SCALE.sub("un", num2words(value, lang="es"))
    if gender is Gender.FEMININE:
        words = _BELOW_MILLIONS.sub(lambda ending: ending[0].replace("o", "a"), words)
    elif gender:
        words = regex.sub("uno$", "un", words)
    return regex.sub(r"veintiun\b", "veintiún", words)


def _ordinal(value: int, gender: Gender | None) -> str:
    words: str = num2words(value, lang="es", to="ordinal").replace("quadra", "cuadra")
    words = words.replace("igent", "ingent")
    words = words.replace("décimoprimero", "undécimo").replace("décimosegundo", "duodécimo")
    if gender is Gender.FEMININE:
        return regex.sub(r"o\b", "a", words)
    return regex.sub(r"(?<=primer|tercer)o$", "", words) if gender else words


SPANISH = Language(
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"\.?(?:º|er|ᵉʳ|(?P<feminine>ª))|(?:e?r|[dtmvn])(?:o|(?P<feminine>a))",
    last_regnal_ordinal=10,
    century="siglo",
    joined=lambda words: regex.sub("^un (?=mil )", "", words),
    feminine=(
        r"(?!(?:día|mapa|problema|tema|sistema|programa|idioma|clima|planeta|poema|síntoma|sofá"
        r"|diploma|esquema|drama|tranvía|atleta|\w+(?:ista|grama))s?$|(?:avi|cami)(?:ón|ones)$)"
        r"(?:\w+(?:as?|[csx]i(?:ón|ones)|[dt]ad(?:es)?|tud(?:es)?|umbres?)|ve(?:z|ces)"
        r"|(?:noche|tarde|calle|clase|parte|llave|frase|fuente|nave|torre|serie|especie|base|fase"
        r"|sede|muerte|mano|foto|moto|nube|ave|madre|variante)s?|(?:mujer|flor|red|ley|pared"
        r"|señal|sucursal)(?:es)?|im[aá]gen(?:es)?|(?:reuni|regi|opini|raz)(?:ón|ones))"
    ),
    plural="s",
    not_nouns=(
        "al ante antes como con contra cuando de del desde después el en entre era es esta está "
        "este estás fue ha hacia hasta hay la las le les lo los más me menos mientras mis ni no "
        "nos para pero por porque que se según será si sin sobre son su sus tiene tras tus un una "
        "unas unos ya ahora bajo entonces"
    ),
    labels=(
        "número página capítulo línea habitación sala puerta paso nivel opción artículo piso "
        "planta versión vuelo tipo grupo fase andén canal año día º ° # el del"
    ),
    comma="coma",
    dot="punto",
    minus="menos",
    to="a",
    of="de",
    per="por",
    and_="y",
    and_cents="con",
    percent="por ciento",
    months=(
        *("enero", "febrero", "marzo", "abril", "mayo", "junio", "julio"),
        *("agosto", "septiembre", "octubre", "noviembre", "diciembre"),
    ),
    date_link="de",
    on_the_hour="{hour}",
    past_the_hour="{hour} y {minute}",
    time_cue="las|a la",
    day_parts=("de la mañana", "de la tarde", "de la noche"),
    currencies={
        "€": ("euro(s)", "céntimo(s)"),
        "$": ("dólar(es)", "centavo(s)"),
        "£": ("libra(s)", "penique(s)"),
        "¥": ("yen(es)", ""),
        "₹": ("rupia(s)", ""),
        "R$": ("real(es)", "centavo(s)"),
    }
    | dict.fromkeys(("MXN", "MX$", "ARS", "COP", "CLP"), ("peso(s)", "centavo(s)")),
    thousand="mil",
    million="mill(ón|ones)",
    billion="mil millones",
    other_scales="billón|billones",
    units={"km": "kilómetro(s)", "m": "metro(s)", "cm": "centímetro(s)", "mm": "milímetro(s)"}
    | {"kg": "kilo(s)", "g": "gramo(s)", "mg": "miligramo(s)", "t": "tonelada(s)"}
    | {"l": "litro(s)", "L": "litro(s)", "ml": "mililitro(s)", "mL": "mililitro(s)"}
    | {"h": "hora(s)", "hs": "hora(s)", "hrs": "hora(s)", "min": "minuto(s)", "s": "segundo(s)"}
    | {"ms": "milisegundo(s)", "km/h": "kilómetro(s) por hora"}
    | {"m²": "metro(s) cuadrado(s)", "km²": "kilómetro(s) cuadrado(s)", "m³": "metro(s) cúbico(s)"}
    | {"°": "grado(s)", "°C": "grado(s) Celsius", "°F": "grado(s) Fahrenheit"}
    | {"KB": "kilobyte(s)", "MB": "megabyte(s)", "GB": "gigabyte(s)", "TB": "terabyte(s)"}
    | {"W": "vatio(s)", "kW": "kilovatio(s)", "kWh": "kilovatio(s) hora", "V": "voltio(s)"}
    | {"Hz": "hercio(s)", "MHz": "megahercio(s)", "GHz": "gigahercio(s)"}
    | {"kcal": "kilocaloría(s)", "Mbps": "megabit(s) por segundo"},
    fractions={(1, 2): "un medio", (1, 3): "un tercio", (2, 3): "dos tercios"}
    | {(1, 4): "un cuarto", (3, 4): "tres cuartos"},
    halves=("medio", "media"),
    phone_cue="tel|tfno|ll[aá]m|móvil|celular|whatsapp|fax|marque|número es",
    code_cue="código|pin|clave|contraseña|cp|referencia",
    titles={"Sr": "señor", "Sra": "señora", "Srta": "señorita", "Sres": "señores", "Dña": "doña"}
    | {"Dr": "doctor", "Dra": "doctora", "Prof": "profesor", "Profa": "profesora"}
    | {"Lic": "licenciado", "Ing": "ingeniero", "Av": "avenida", "Avda": "avenida"}
    | {"Sta": "santa", "Pág": "página", "Núm": "número", "Tel": "teléfono", "Art.": "artículo"},
    abbreviations={"etc": "etcétera", "ud": "usted", "uds": "ustedes", "p. ej": "por ejemplo"}
    | {"aprox": "aproximadamente", "EE. UU": "Estados Unidos", "EE.UU": "Estados Unidos"}
    | {"a. C": "antes de Cristo", "a.C": "antes de Cristo", "dpto": "departamento"}
    | {"d. C": "después de Cristo", "d.C": "después de Cristo"},
    number_sign="número",
    symbols={"&": "y", "+": "más", "=": "igual a", "@": "arroba", "±": "más o menos"}
    | {"×": "por", "÷": "entre", "²": "al cuadrado", "³": "al cubo"},
    address_marks={".": "punto", "@": "arroba", "/": "barra", ":": "dos puntos", "-": "guion"}
    | {"_": "guion bajo", "?": "interrogación", "#": "almohadilla", "&": "y", "=": "igual"}
    | {"%": "por ciento", "+": "más", "~": "virgulilla"},
)
