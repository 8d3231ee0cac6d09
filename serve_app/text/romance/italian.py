"""Italian."""

from functools import lru_cache

import regex
from num2words import num2words

from serve_app.text import signs
from serve_app.text.romance.language import PER_DOSE, Gender, Language, table

_JOINS = (
    (regex.compile(r"^un mila\b"), "mille"),
    (regex.compile(r"(?<=\w) (?=mila\b)"), ""),
    (regex.compile(r"\buna (?=[aeou]|i[^aeou])"), "un'"),
    (regex.compile(r"\bal (?=[aeiou])"), "all'"),
    (regex.compile(r"\bal (?=persona|settimana|notte|testa|tonnellata)"), "a "),
    (regex.compile(r"\bun (?=s[^aeiou]|[zxy]|gn|ps)"), "uno "),
)


def _spelled(value: int, form: str) -> str:
    # num2words says "centodicotto" and "centotre", and pauses inside a long number.
    words: str = num2words(value, lang="it", to=form)
    return regex.sub(r"\Btre\b", "tré", words.replace("dicott", "diciott").replace(",", ""))


@lru_cache(maxsize=2048)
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


def _denominator(value: int) -> str:
    return ("mezzo" if value == 2 else _ordinal(value, None))[:-1] + "(o|i)"


ITALIAN = Language(
    tag="it",
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"º|(?P<feminine>[ª^])",
    last_regnal_ordinal=39,
    century="secolo",
    rulers=(
        "Alessandro Alfonso Benedetto Carlo Caterina Clemente Cosimo Edoardo Elisabetta Emanuele "
        "Enrico Federico Ferdinando Filippo Francesco Giorgio Giovanni Gregorio Guglielmo "
        "Innocenzo Leone Luigi Napoleone Niccolò Nicola Paolo Pietro Pio Sisto Umberto Urbano"
    ),
    divisions=(
        "capitolo capitoli cap tomo volume vol libro parte titolo atto scena canto articolo art "
        "allegato sezione fase grado tipo livello classe episodio edizione anniversario"
    ),
    joined=_joined,
    feminine=(
        r"(?!(?:problema|tema|sistema|programma|clima|pianeta|poema|cinema|schema|diploma|mila"
        r"|taka|tesla|fotogramma|\w+(?:watt|ampere)ora)$)"
        r"(?:\w+(?:[aà]|[zsg]ione|trice)|notte|chiave|classe|parte|nave|mano|foto|moto|auto|serie"
        r"|frase|fase|torre|madre|legge|rete|voce|immagine|riunione|canzone|colazione|lezione|mole)"
    ),
    plural="[eià]|euro",
    not_nouns=(
        "ad agli ai al all alla alle allo che ci come con da dal dalla degli dei del della delle "
        "di dopo ed era fra gli ha il in la le lo ma meno ne nei nel nella non oppure per più poi "
        "sarà se si sono su sul sulla tra un una uno ogni"
    ),
    labels=(
        "numero pagina capitolo linea camera stanza sala porta passo livello opzione articolo "
        "piano versione volo tipo gruppo posto taglia fase binario canale º ° #"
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
    date_cue="il|del|dal|al|(?:dal|al|del)?l['’]|giorno|data|oggi|domani",
    on_the_hour="{hour}",
    past_the_hour="{hour} e {minute}",
    time_cue="ore|d?alle|delle|le",
    day_parts=("del mattino", "del pomeriggio", "di sera"),
    currencies={
        "USD": ("dollar(o|i)", "centesim(o|i)"),
        "GBP": ("sterlin(a|e)", "pen(ny|ce)"),
        "JPY": ("yen", ""),
        "INR": ("rupi(a|e)", ""),
        "BRL": ("real", "centesim(o|i)"),
        "kr": ("coron(a|e)", ""),
    }
    | dict.fromkeys(("EUR", "CHF", "$"), ("", "centesim(o|i)")),
    thousand="mila",
    million="milion(e|i)",
    billion="miliard(o|i)",
    other_scales="bilion[ei]",
    bare_scales="k K M mln mld",
    units=table("""kg=chil(o|i); t=tonnellat(a|e); H=or(a|e); gg=giorn(o|i); gr=gramm(o|i);
        hg=ett(o|i); lt=litr(o|i); mq=metr(o|i) quadrat(o|i); kmq=chilometr(o|i) quadrat(o|i);
        mc=metr(o|i) cub(o|i); km/h=chilometr(o|i) all'ora; CV=cavall(o|i); rpm=gir(o|i) al minuto;
        dB=decibel; bpm=battit(o|i) al minuto; fps=fotogramm(a|i) al secondo; pz=pezz(o|i);
        UI=unità internazional(e|i); cp cpr=compress(a|e)"""),
    units_that_are_words="ha mi bar",
    rate_nouns="anno persona notte unità utente",
    per_many="ogni",
    times="volt(a|e)",
    denominator=_denominator,
    over="su",
    out_of="di",
    score_cue="vot[oi]|punt[ei]|valuta|stell[ae]|preso|ottenut|recension|pagina|passo|domanda",
    portions="tazz(a|e) bicchier(e|i) cucchiai(o|) cucchiain(o|i) dozzin(a|e) gir(o|i)",
    halves=("mezzo", "mezza"),
    phone_cue="tel|chiam|cell|whatsapp|fax|numero (?:è|verde)",
    code_cue="codice|pin|otp|cv[vc]|cap|password|token|riferimento",
    code_labels=(
        "ordine|volo|treno|prenotazione|fattura|ticket|biglietto|carta|visa|conto|polizza|pratica"
        "|spedizione|tracciamento|conferma|cliente|serie|interno|contratto|id|telefono"
    ),
    ends_in="(?:termina(?:nte|no)?|finisce) (?:con|in|per)|finale|cifre(?: sono)?",
    capital="{} maiuscola",
    titles=table("""Sig=signor; Sig.ra=signora; Sig.na=signorina; Sigg=signori; Dott Dr=dottor;
        Dott.ssa Dr.ssa=dottoressa; Prof=professor; Prof.ssa=professoressa; Ing=ingegner;
        Avv=avvocato; Arch=architetto; Geom=geometra; Rag=ragionier; On.=onorevole; Mons=monsignor;
        Egr=egregio; Gent.mo=gentilissimo; Gent.ma=gentilissima; Spett Spett.le=spettabile;
        P.za P.zza=piazza; P.le=piazzale; V.le=viale; C.so=corso; L.go=largo; Loc.=località;
        Fraz=frazione; F.lli=fratelli; c/o=presso; Gent.le=gentile"""),
    before_numbers=table("""Pag p.=pagina; Pagg pp.=pagine; Tel=telefono; Cell=cellulare;
        Art.=articolo; Artt=articoli; Cap.=capitolo; Vol.=volume; Fig.=figura; Rif=riferimento;
        Int.=interno; Nr Num=numero; Cod.=codice; sec.=secolo; D.Lgs=decreto legislativo;
        Bin.=binario"""),
    abbreviations=table("""ecc etc=eccetera; ad_es.=ad esempio; p._es. per_es.=per esempio;
        es.=esempio; ca.=circa; a.C=avanti Cristo; d.C=dopo Cristo; avv.=avvocato; dott.=dottore;
        ing.=ingegnere; cfr=confronta; c/c=conto corrente; q.b=quanto basta; vs=contro;
        P.IVA P._IVA=partita iva; IVA=iva; incl.=inclusa; cad.=cadauno; prov.=provincia"""),
    shorthand={
        PER_DOSE: "ogni",
        r"/die\b": "al giorno",
        r"\bSig\.?/(?:ra|Sig\.ra)\b": "signore o signora",
        r"sec(?<=[IVX] sec)\b(?:\.(?=,| \p{Ll}))?": "secolo",
        r"c(?<=\b(?:art\.|articolo) [0-9]{1,4},? c)o?\.(?= ?[0-9])": "comma",
    },
    number_sign="numero",
    symbols=signs.MEANINGS["it"],
    address_marks=signs.NAMES["it"],
)
