"""Portuguese, as it is spoken in Brazil."""

from functools import lru_cache

import regex
from num2words import num2words

from serve_app.text import signs
from serve_app.text.romance.language import PER_DOSE, Gender, Language, table

_SCALES = ("", "mil", "milh", "bilh", "trilh")
_FEMININE = regex.compile(r"\bum\b|\bdois\b|entos\b")
_FEMININE_FORMS = {"um": "uma", "dois": "duas", "entos": "entas"}


@lru_cache(maxsize=2048)
def _cardinal(value: int, gender: Gender | None) -> str:
    """Spells three digits at a time, because num2words misplaces the "e" between the groups."""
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


def _denominator(value: int) -> str:
    if value <= 10 or value in (100, 1000):
        return {2: "meio", 3: "terço"}.get(value, _ordinal(value, None)) + "(s)"
    return f"{_cardinal(value, None)} avos"


def _x_after(cue: str) -> str:
    """Returns a pattern for the x between two small numbers, shortly after the stem `cue`."""
    return rf"[x×](?= ?[0-9]{{1,2}}\b)(?<=\b(?i:{cue})[^.0-9]{{1,30}}[0-9]{{1,2}} ?.)"


PORTUGUESE = Language(
    tag="pt",
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"\.?(?:º|(?P<feminine>ª))",
    last_regnal_ordinal=10,
    century="século",
    rulers=(
        "Afonso Alexandre Bento Carlos Catarina Clemente Eduardo Elizabeth Felipe Fernando Filipe "
        "Francisco Frederico Gregório Guilherme Henrique Inocêncio Isabel João Jorge José Leão "
        "Luís Manuel Maria Napoleão Nicolau Paulo Pedro Pio Ricardo Sancho Urbano"
    ),
    divisions=(
        "capítulo capítulos cap tomo volume vol livro parte título ato cena artigo art inciso "
        "anexo seção fase grau tipo nível classe etapa episódio edição aniversário congresso"
    ),
    joined=lambda words: regex.sub(r"^uma? (?=mil\b)", "", words),
    feminine=(
        r"(?!(?:dia|mapa|problema|tema|sistema|idioma|clima|planeta|poema|sintoma|cinema|diploma"
        r"|esquema|atleta|taka|tesla|\w*grama|\w+ista)s?$|coraç(?:ão|ões)$)"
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
        "voo tipo grupo assento tamanho fase plataforma canal dia ano º ° #"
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
    date_cue="dia|em|até|desde|data|hoje|amanhã",
    date_link="de",
    on_the_hour="{hours}",
    past_the_hour="{hours} e {minutes}",
    time_cue="às",
    day_parts=("da manhã", "da tarde", "da noite"),
    currencies={
        "BRL": ("rea(l|is)", "centavo(s)"),
        "USD": ("dólar(es)", "centavo(s)"),
        "GBP": ("libra(s)", "pen(ny|ce)"),
        "JPY": ("iene(s)", ""),
        "INR": ("rupia(s)", ""),
        "kr": ("coroa(s)", ""),
    }
    | dict.fromkeys(("EUR", "CHF", "$"), ("", "centavo(s)")),
    thousand="mil",
    million="milh(ão|ões)",
    billion="bilh(ão|ões)",
    other_scales="trilhão|trilhões|tri",
    bare_scales="k K M mi bi",
    units=table("""kg=quilo(s); t=tonelada(s); hs H=hora(s); seg=segundo(s); gr=grama(s);
        cv CV=cavalo(s); rpm=rotaç(ão|ões) por minuto; dB=decib(el|éis); pts=ponto(s);
        bpm=batimento(s) por minuto; fps=quadro(s) por segundo; UI=unidade(s) internaciona(l|is);
        un unid=unidade(s); comp cp=comprimido(s); xíc=xícara(s); col=colher(es)"""),
    units_that_are_words="cal bar",
    rate_nouns="ano pessoa noite unidade usuário",
    per_many="a cada",
    times="vez(es)",
    denominator=_denominator,
    over="sobre",
    out_of="de",
    score_cue="nota|pont[uo]|avalia|estrela|tir(?:ou|ei)|acert|página|passo|etapa|pergunta|parcela",
    portions="xícara(s) copo(s) colher(es) dúzia(s) volta(s)",
    halves=("meio", "meia"),
    phone_cue="tel|lig[au]|celular|whatsapp|fax|número é",
    code_cue="código|pin|otp|cv[vc]|senha|token|cep|protocolo|localizador",
    code_labels=(
        "pedido|voo|reserva|fatura|ticket|bilhete|cartão|visa|conta|agência|apólice|chamado|processo"
        "|rastreio|rastreamento|confirmação|cliente|série|ramal|contrato|matrícula|id|telefone|cpf"
    ),
    ends_in="termina(?:d[oa]s?|ndo)? (?:em|com)|(?<!\\b[ao] )final|dígitos(?: são)?",
    capital="{} maiúsculo",
    letters={"E": "é", "O": "ó", "A": "á"},
    titles=table("""Sr=senhor; Sra=senhora; Srta=senhorita; Srs=senhores; Sras=senhoras; Dr=doutor;
        Dra=doutora; Prof=professor; Profa=professora; Eng=engenheiro; Enga=engenheira; Pe.=padre;
        Exmo=excelentíssimo; Exma=excelentíssima; Av=avenida; R.=rua; Al.=alameda; Pça=praça;
        Rod.=rodovia; Trav.=travessa; Jd=jardim; Ed.=edifício; Sta=santa; Sto=santo"""),
    before_numbers=table("""Pág pag. p.=página; Págs pp.=páginas; Tel=telefone; Cel.=celular;
        Art.=artigo; Apto Apt Ap.=apartamento; Bl.=bloco; Cj Conj=conjunto; Cap.=capítulo;
        Vol.=volume; Fig.=figura; Ref.=referência; Séc=século; Ag.=agência; Cód=código"""),
    abbreviations=table("""etc=etcétera; aprox=aproximadamente; p._ex. por_ex.=por exemplo;
        ex.=exemplo; a.C=antes de Cristo; d.C=depois de Cristo; ltda=limitada; cia.=companhia;
        depto dpto=departamento; máx=máximo; mín=mínimo; obs.=observação; qtd qtde=quantidade;
        s/n=sem número; c/=com; s/=sem; p/=para; vc=você; vcs=vocês; vs=versus;
        V._Exa V.Exa=Vossa Excelência; c/c=conta corrente; CEP=cep"""),
    shorthand={
        PER_DOSE: "a cada",
        # The hours between two doses, as in "de 8/8h".
        r"\b2/(?=2 ?(?:h|hs|horas)\b)": "duas em",
        r"\b(?P<hours>[3468]|12|24)/(?=(?P=hours) ?(?:h|hs|horas)\b)": "{hours} em",
        r"\bSr\.?\(a\)\.?": "senhor ou senhora",
        r"\bDr\.?\(a\)\.?": "doutor ou doutora",
        r"\bp/(?= favor)": "por",
        r"a(?<=% ?a)\.m\b(?:\.(?=,| \p{Ll}))?": "ao mês",
        r"a(?<=% ?a)\.a\b(?:\.(?=,| \p{Ll}))?": "ao ano",
        _x_after("placar|(?:venc|ganh|perd|empat|derrot|vitória)[^.]{0,24} (?:por|de|em)"): "a",
        _x_after("pressão|foto"): "por",
    },
    don=("dom", "dona"),
    number_sign="número",
    symbols=signs.MEANINGS["pt"],
    address_marks=signs.NAMES["pt"],
)
