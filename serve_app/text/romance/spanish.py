"""Spanish."""

from functools import lru_cache

import regex
from num2words import num2words

from serve_app.text import signs
from serve_app.text.romance.language import PER_DOSE, Gender, Language, table

_ONE_BEFORE_SCALE = regex.compile(r"uno(?= (?:mil|billon))")
_BELOW_MILLIONS = regex.compile(r"(?:ientos|uno$)(?!.*ill[oó]n)")


@lru_cache(maxsize=2048)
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


def _denominator(value: int) -> str:
    if value <= 10 or value in (100, 1000):
        return {2: "medio", 3: "tercio"}.get(value, _ordinal(value, None)) + "(s)"
    stem = _cardinal(value, None).replace(" y ", "i").translate(str.maketrans("éó", "eo"))
    return stem.removesuffix("a") + "avo(s)"


SPANISH = Language(
    tag="es",
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"\.?(?:º|er|ᵉʳ|(?P<feminine>ª))|(?:e?r|[dtmvn])(?:o|(?P<feminine>a))",
    last_regnal_ordinal=10,
    century="siglo",
    rulers=(
        "Alejandro Alfonso Benedicto Carlos Catalina Clemente Eduardo Enrique Federico Felipe "
        "Fernando Francisco Gregorio Guillermo Inocencio Isabel Jaime Jorge Juan Juana León Luis "
        "Maximiliano Mohamed Napoleón Nicolás Pablo Pedro Pío Ricardo Sancho Sixto Urbano"
    ),
    divisions=(
        "capítulo capítulos cap tomo volumen vol libro parte título acto escena artículo art anexo "
        "sección fase grado tipo nivel clase etapa episodio edición aniversario congreso"
    ),
    joined=lambda words: regex.sub("^un (?=mil )", "", words),
    feminine=(
        r"(?!(?:día|mapa|problema|tema|sistema|programa|idioma|clima|planeta|poema|síntoma|sofá"
        r"|diploma|esquema|drama|tranvía|atleta|taka|tesla|\w+(?:ista|grama))s?$|(?:avi|cami)(?:ón|ones)$)"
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
        "planta asiento talla calle versión vuelo tipo grupo fase andén canal año día º ° # el del"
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
    date_cue="el|del|al|día|fecha|hoy|mañana|hasta|desde",
    date_link="de",
    on_the_hour="{hour}",
    past_the_hour="{hour} y {minute}",
    time_cue="las|a la",
    day_parts=("de la mañana", "de la tarde", "de la noche"),
    currencies={
        "USD": ("dólar(es)", "centavo(s)"),
        "GBP": ("libra(s)", "penique(s)"),
        "JPY": ("yen(es)", ""),
        "INR": ("rupia(s)", ""),
        "BRL": ("real(es)", "centavo(s)"),
        "PEN": ("sol(es)", "céntimo(s)"),
        "kr": ("corona(s)", ""),
        "$": ("", "centavo(s)"),
    }
    | dict.fromkeys(("EUR", "CHF"), ("", "céntimo(s)")),
    thousand="mil",
    million="mill(ón|ones)",
    billion="mil millones",
    other_scales="billón|billones",
    units=table("""kg=kilo(s); hs H=hora(s); seg=segundo(s); gr grs=gramo(s); lt lts=litro(s);
        mts=metro(s); CV=caballo(s); rpm=revoluci(ón|ones) por minuto; dB=decibelio(s);
        lpm bpm=latido(s) por minuto; fps=fotograma(s) por segundo; UI=unidad(es) internacional(es);
        ud uds=unidad(es); cda cdas=cucharada(s); cdta cdita=cucharadita(s); pts=punto(s);
        comp=comprimido(s)"""),
    units_that_are_words="ha mi cal bar",
    rate_nouns="año persona noche unidad usuario",
    per_many="cada",
    times="ve(z|ces)",
    denominator=_denominator,
    over="sobre",
    out_of="de",
    score_cue="nota|punt[uao]|valora|califica|estrella|sac[oóa]|obtuv|acert|página|paso|pregunta",
    portions="taza(s) vaso(s) cucharada(s) cucharadita(s) docena(s) vuelta(s)",
    halves=("medio", "media"),
    phone_cue="tel|tfno|ll[aá]m|móvil|celular|whatsapp|fax|marque|número es",
    code_cue="código|pin|nip|otp|cv[vc]|clave|contraseña|password|token|cp|referencia|localizador",
    code_labels=(
        "pedido|orden|vuelo|reserva|factura|ticket|tarjeta|visa|cuenta|póliza|caso|expediente|folio"
        "|guía|seguimiento|rastreo|confirmación|cliente|socio|serie|extensión|ext\\.|incidencia|id"
        "|envío|contrato|teléfono|dni|matrícula"
    ),
    ends_in=(
        "(?:termin|acab|finaliz)(?:ad[oa]s?|an?|e) (?:en|con)|terminación"
        "|(?:dígitos|cifras)(?: son)?"
    ),
    capital="{} mayúscula",
    letters={"Y": "i griega"},
    titles=table("""Sr=señor; Sra=señora; Srta=señorita; Sres=señores; Sras=señoras; Dña=doña;
        Dr=doctor; Dra=doctora; Prof=profesor; Profa=profesora; Lic=licenciado; Lcda=licenciada;
        Ing=ingeniero; Arq=arquitecto; Mtro=maestro; Mtra=maestra; Gral=general; Pdte=presidente;
        Excmo=excelentísimo; Excma=excelentísima; Av Avda=avenida; Blvd=bulevar; C/=calle;
        Pza=plaza; Ctra=carretera; Col.=colonia; Urb.=urbanización; Edif=edificio; Cd.=ciudad;
        Sta=santa; Sto=santo; Fdo.=firmado; Hnos=hermanos; Cra=carrera; Gob.=gobierno;
        Edo.=estado; Univ.=universidad"""),
    before_numbers=table("""Pág pag. p.=página; Págs pp.=páginas; Núm Nro=número; Art.=artículo;
        Tel Tfno Tlf Telf=teléfono; Cel.=celular; Ext.=extensión; Cap.=capítulo; Vol.=volumen;
        Fig.=figura; Apto.=apartamento; Of.=oficina; Hab.=habitación; Ref.=referencia;
        Int.=interior; C.P.=código postal; Apdo=apartado; s.=siglo; min.=minuto"""),
    abbreviations=table("""etc=etcétera; ud vd=usted; uds vds=ustedes; p._ej.=por ejemplo;
        ej.=ejemplo; aprox=aproximadamente; EE._UU EE.UU EEUU=Estados Unidos;
        a._C a.C=antes de Cristo; d._C d.C=después de Cristo; dpto depto=departamento; máx=máximo;
        mín=mínimo; izq izda=izquierda; dcha=derecha; cía=compañía; ltda=limitada; s/n=sin número;
        atte=atentamente; dto dcto=descuento; cta=cuenta; admón=administración; vs=versus;
        c/u=cada uno; RR._HH RR.HH RRHH=recursos humanos; ayto=ayuntamiento; pdte=pendiente;
        cda=cucharada; cdta cdita=cucharadita; incl.=incluido; IVA=iva"""),
    shorthand={
        PER_DOSE: "cada",
        r"\bc/(?= ?[0-9]{1,2} ?(?:h|hs|hrs|horas|días|min)\b)": "cada",
        r"\bSr(?:\.?\(a\)|\./a|/a)\.?": "señor o señora",
        r"\bL(?:-| a )V\b": "lunes a viernes",
        r"Lic\.(?<=\b[Ll]a Lic\.)": "licenciada",
        r"Ing\.(?<=\b[Ll]a Ing\.)": "ingeniera",
        r"Arq\.(?<=\b[Ll]a Arq\.)": "arquitecta",
    },
    don=("don", "doña"),
    number_sign="número",
    symbols=signs.MEANINGS["es"],
    address_marks=signs.NAMES["es"],
)
