"""Portuguese, as it is spoken in Brazil."""

import regex
from num2words import num2words

from serve_app.text.romance.language import Gender, Language

_SCALES = ("", "mil", "milh", "bilh", "trilh")
_FEMININE = regex.compile(r"\bum\b|\bdois\b|entos\b")
_FEMININE_FORMS = {"um": "uma", "dois": "duas", "entos": "entas"}


def _cardinal(value: int, gender: Gender | None) -> str:
    """Three digits at a time, because num2words misplaces the "e" between them."""
    if not value:
        return "zero"
    parts: list[str] = []
    for power, scale in enumerate(_SCALES):
        if not (group := value // 1000**power % 1000):
            continue
        words: str = num2words(group, lang="pt_BR")
        if power > 1:
            scale += "ão" if group == 1 else "ões"
        elif gender is Gender.FEMININE:
            words = _FEMININE.sub(lambda word: _FEMININE_FORMS[word[0]], words)
        words = "mil" if (group, scale) == (1, "mil") else f"{words} {scale}".rstrip()
        is_last_of_several = not parts and value >= 1000 ** (power + 1)
        linked = is_last_of_several and (group < 100 or group % 100 == 0)
        parts.append(f"e {words}" if linked else words)
    return " ".join(reversed(parts))


def _ordinal(value: int, gender: Gender | None) -> str:
    words: str = num2words(value, lang="pt_BR", to="ordinal").replace("igent", "ingent")
    return regex.sub(r"o\b", "a", words) if gender is Gender.FEMININE else words


PORTUGUESE = Language(
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"\.?(?:º|(?P<feminine>ª))",
    last_regnal_ordinal=10,
    century="século",
    joined=lambda words: regex.sub(r"^uma? (?=mil\b)", "", words),
    feminine=(
        r"(?!(?:dia|mapa|problema|tema|sistema|idioma|clima|planeta|poema|sintoma|cinema|diploma"
        r"|esquema|atleta|\w*grama|\w+ista)s?$|coraç(?:ão|ões)$)"
        r"(?:\w+(?:as?|ãs?|[çs](?:ão|ões)|dades?|age(?:m|ns)|tudes?)"
        r"|(?:noite|tarde|chave|classe|parte|frase|fonte|ponte|torre|série|espécie|base|fase|rede"
        r"|morte|mão|mãe|foto|moto|lei|árvore|equipe|parede|chance|suíte)s?"
        r"|(?:vez|mulher|flor|cor|colher|luz|voz)(?:es)?|(?:reuni|regi|quest|opini|raz)(?:ão|ões))"
    ),
    plural="s",
    not_nouns=(
        "antes ao aos após as até às com como contra da das de depois desde do dos em entre era "
        "essa esta está foi mais mas menos na nas no nos não os ou para pela pelas pelo pelos por "
        "que se sem será seus sobre sua suas são tem um uma agora fica"
    ),
    labels=(
        "número página capítulo linha quarto sala portão passo nível opção artigo andar versão "
        "voo tipo grupo fase plataforma canal dia ano º ° #"
    ),
    plural_from_two=True,
    comma="vírgula",
    dot="ponto",
    minus="menos",
    to="a",
    of="de",
    per="por",
    and_="e",
    and_cents="e",
    percent="por cento",
    months=(
        *("janeiro", "fevereiro", "março", "abril", "maio", "junho", "julho"),
        *("agosto", "setembro", "outubro", "novembro", "dezembro"),
    ),
    date_link="de",
    on_the_hour="{hours}",
    past_the_hour="{hours} e {minutes}",
    time_cue="às",
    day_parts=("da manhã", "da tarde", "da noite"),
    currencies={
        "R$": ("rea(l|is)", "centavo(s)"),
        "€": ("euro(s)", "centavo(s)"),
        "$": ("dólar(es)", "centavo(s)"),
        "£": ("libra(s)", "pen(ny|ce)"),
        "¥": ("iene(s)", ""),
        "₹": ("rupia(s)", ""),
    },
    thousand="mil",
    million="milh(ão|ões)",
    billion="bilh(ão|ões)",
    other_scales="trilhão|trilhões",
    units={"km": "quilômetro(s)", "m": "metro(s)", "cm": "centímetro(s)", "mm": "milímetro(s)"}
    | {"kg": "quilo(s)", "g": "grama(s)", "mg": "miligrama(s)", "t": "tonelada(s)"}
    | {"l": "litro(s)", "L": "litro(s)", "ml": "mililitro(s)", "mL": "mililitro(s)"}
    | {"h": "hora(s)", "hs": "hora(s)", "min": "minuto(s)", "s": "segundo(s)"}
    | {"ms": "milissegundo(s)", "km/h": "quilômetro(s) por hora", "ha": "hectare(s)"}
    | {"m²": "metro(s) quadrado(s)", "km²": "quilômetro(s) quadrado(s)", "m³": "metro(s) cúbico(s)"}
    | {"°": "grau(s)", "°C": "grau(s) Celsius", "°F": "grau(s) Fahrenheit"}
    | {"KB": "kilobyte(s)", "MB": "megabyte(s)", "GB": "gigabyte(s)", "TB": "terabyte(s)"}
    | {"W": "watt(s)", "kW": "quilowatt(s)", "kWh": "quilowatt(s)-hora", "V": "volt(s)"}
    | {"Hz": "hertz", "MHz": "megahertz", "GHz": "gigahertz"}
    | {"kcal": "quilocaloria(s)", "Mbps": "megabit(s) por segundo"},
    fractions={(1, 2): "um meio", (1, 3): "um terço", (2, 3): "dois terços"}
    | {(1, 4): "um quarto", (3, 4): "três quartos"},
    halves=("meio", "meia"),
    phone_cue="tel|lig[au]|celular|whatsapp|fax|número é",
    code_cue="código|pin|senha|cep|protocolo",
    titles={"Sr": "senhor", "Sra": "senhora", "Srta": "senhorita", "Srs": "senhores"}
    | {"Dr": "doutor", "Dra": "doutora", "Prof": "professor", "Profa": "professora"}
    | {"Profª": "professora", "Eng": "engenheiro", "Av": "avenida", "Sta": "santa"}
    | {"Pág": "página", "Tel": "telefone", "Art.": "artigo", "Apto.": "apartamento"},
    abbreviations={"etc": "etcétera", "aprox": "aproximadamente", "p. ex": "por exemplo"}
    | {"a.C": "antes de Cristo", "d.C": "depois de Cristo", "ltda": "limitada"},
    number_sign="número",
    symbols={"&": "e", "+": "mais", "=": "igual a", "@": "arroba", "±": "mais ou menos"}
    | {"×": "vezes", "÷": "dividido por", "²": "ao quadrado", "³": "ao cubo"},
    address_marks={".": "ponto", "@": "arroba", "/": "barra", ":": "dois pontos", "-": "hífen"}
    | {"_": "sublinhado", "?": "interrogação", "#": "cerquilha", "&": "e", "=": "igual"}
    | {"%": "por cento", "+": "mais", "~": "til"},
)
