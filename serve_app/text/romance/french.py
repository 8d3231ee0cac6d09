"""French, as it is spoken in France."""

from functools import lru_cache

import regex
from num2words import num2words

from serve_app.text import signs
from serve_app.text.romance.language import PER_DOSE, Gender, Language, table

_ELIDED = regex.compile(r"\bde (?=[aeiouéèêh])")


@lru_cache(maxsize=2048)
def _cardinal(value: int, gender: Gender | None) -> str:
    words: str = num2words(value, lang="fr")
    return words + "e" if gender is Gender.FEMININE and words.endswith("un") else words


def _ordinal(value: int, gender: Gender | None) -> str:
    if value == 1:
        return "première" if gender is Gender.FEMININE else "premier"
    # num2words says "quatre-vingtsième".
    return regex.sub("(?<=vingt|cent)s(?=ième)", "", num2words(value, lang="fr", to="ordinal"))


def _denominator(value: int) -> str:
    return {2: "demi(s)", 3: "tiers", 4: "quart(s)"}.get(value, f"{_ordinal(value, None)}(s)")


FRENCH = Language(
    tag="fr",
    cardinal=_cardinal,
    ordinal=_ordinal,
    ordinal_mark=r"(?:er|ᵉʳ|(?P<feminine>[èe]?re|ʳᵉ)|i?[èe]me|e|è|ᵉ|nde?)s?",
    last_regnal_ordinal=1,
    century="siècle",
    rulers=(
        "Albert Alexandre Alphonse Benoît Catherine Charles Clément Édouard Élisabeth Elizabeth "
        "Ferdinand François Frédéric George Georges Grégoire Guillaume Henri Innocent Jacques Jean "
        "Léon Léopold Louis Mohammed Napoléon Nicolas Paul Philippe Pie Pierre Richard Urbain"
    ),
    divisions=(
        "chapitre chapitres chap tome volume vol livre partie titre acte scène article art annexe "
        "section phase stade type niveau classe épisode an"
    ),
    joined=lambda words: _ELIDED.sub("d'", regex.sub(r"^un (?=mille$)", "", words)),
    feminine=(
        r"(?!(?:musée|lycée|trophée|côté|été|comité|traité|député|invité|silence|incendie"
        r"|squelette|groupe|mille|pouce|\w+heure)s?$)"
        r"(?:\w+(?:[stx]ion|té|ée|ure|ette|elle|[ae]nce|ie|ade|ude|ise|ine|aine|ière|euse|ille"
        r"|esse|onne|ante|che|rice|ate|ute|ole|ande|onde|ase|ose|aise|ace|ope|ogne)"
        r"|fois|nuit|page|place|chambre|livre|ligne|femme|table|porte|carte|lettre|pièce|salle"
        r"|ville|maison|saison|raison|chanson|leçon|région|réunion|boîte|tasse|classe|cuillère"
        r"|pomme|étape|équipe|école|offre|erreur|fleur|couleur|valeur|photo|vidéo|voix|main|part"
        r"|clé|image|plage|note|langue|rue|œuvre|fenêtre|visite|réponse|victoire|victime|marque"
        r"|pizza|goutte|course|banque|vente|faute|série|étoile|île|loi|dent|sœur|alerte"
        r"|once|pinte|atmosphère|lire|république|guerre)s?"
    ),
    plural="[sx]",
    not_nouns=(
        "après au aux avant avec ce ces chez comme contre dans de depuis des donc du elle en entre "
        "est et il ils je la le les leur mais moins ne nous on ou où par pas plus pour puis que "
        "qui sa sans se sera ses si son sont sous sur un une vers vous était"
    ),
    labels=(
        "numéro page chapitre ligne chambre salle porte étape niveau option article version vol "
        "type groupe siège taille phase quai voie º ° # le"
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
    date_cue="le|du|au|date|demain|aujourd['’]hui",
    on_the_hour="{hours}",
    past_the_hour="{hours} {minute}",
    feminine_minutes=True,
    time_cue="(?!)",
    day_parts=("du matin", "de l'après-midi", "du soir"),
    currencies={
        "USD": ("dollar(s)", "cent(s)"),
        "GBP": ("livre(s)", "pen(ny|ce)"),
        "JPY": ("yen(s)", ""),
        "INR": ("roupie(s)", ""),
        "BRL": ("ré(al|aux)", "centavo(s)"),
        "kr": ("couronne(s)", ""),
        "$": ("", "cent(s)"),
    }
    | dict.fromkeys(("EUR", "CHF", "MAD"), ("", "centime(s)")),
    thousand="mille",
    million="million(s)",
    billion="milliard(s)",
    other_scales="billions?",
    bare_scales="k K M Md Mds",
    units=table("""kg=kilo(s); H=heure(s); mn=minute(s); j=jour(s); gr=gramme(s);
        Ko ko=kilooctet(s); Mo=mégaoctet(s); Go=gigaoctet(s); To=téraoctet(s); ch=cheva(l|ux);
        kWh=kilowattheure(s); rpm tr/min=tour(s) par minute; dB=décibel(s); pts=point(s);
        bpm=battement(s) par minute; fps=image(s) par seconde; UI=unité(s) internationale(s);
        Mbit=mégabit(s); Gbit=gigabit(s); cp=comprimé(s)"""),
    rate_nouns="an année personne nuit unité utilisateur",
    per_many="aux",
    times="fois",
    denominator=_denominator,
    over="sur",
    out_of="sur",
    score_cue="not[eé]|score|moyenne|étoile|obtenu|évalu|avis|page|étape|question",
    portions="tasse(s) verre(s) cuillère(s) douzaine(s) tour(s)",
    halves=("un demi", "une demie"),
    phone_cue="tél|appel|portable|fax|compose",
    code_cue="code(?! postal)|pin|otp|cv[vc]|cryptogramme|mot de passe|identifiant|référence",
    code_labels=(
        "commande|vol|train|réservation|facture|ticket|billet|carte|visa|compte|police|dossier|colis"
        "|suivi|confirmation|client|série|poste|contrat|id|téléphone"
    ),
    ends_in="(?:termin|finiss)(?:ant|ée?s?|e) (?:par|en)|finit par|derniers chiffres(?: sont)?",
    capital="{} majuscule",
    letters={"Y": "i grec"},
    phones_in_pairs=True,
    titles=table("""M. Mr=monsieur; MM.=messieurs; Mme=madame; Mmes=mesdames; Mlle=mademoiselle;
        Mlles=mesdemoiselles; Dr=docteur; Dre=docteure; Pr Prof.=professeur; Me.=maître;
        Mgr=monseigneur; St=saint; Ste=sainte; Av.=avenue; Bd Bld Boul.=boulevard; Pl.=place;
        Fg=faubourg; Rte=route; Imp.=impasse; Bât=bâtiment; Sté=société; Ets=établissements"""),
    before_numbers=table("""p.=page; pp.=pages; Tél Tel.=téléphone; Art.=article; Chap=chapitre;
        Fig.=figure; Réf=référence; App. Apt=appartement; Bât.=bâtiment"""),
    abbreviations=table("""etc=et cetera; env.=environ; p._ex. par_ex.=par exemple; ex.=exemple;
        ét.=étage;
        c.-à-d c-à-d càd=c'est-à-dire; av._J.-C=avant Jésus-Christ; apr._J.-C=après Jésus-Christ;
        rdv=rendez-vous; svp s.v.p=s'il vous plaît; stp=s'il te plaît; appt=appartement;
        cie=compagnie; cf=confer; vs=versus; qté=quantité; dépt=département; rdc=rez-de-chaussée;
        c._à_s càs=cuillère à soupe; c._à_c càc=cuillère à café; qqn=quelqu'un;
        qqch=quelque chose"""),
    shorthand={
        PER_DOSE: "par",
        r"\bM(?:e|ᵉ)(?= \p{Lu}(?:\p{Ll}|['’]))": "maître",
        r"\b(?<![/,])1 c\. à (?:soupe|s(?:\.(?=,| \p{Ll})|(?=\.)))": "une cuillère à soupe",
        r"\b(?<![/,])1 c\. à (?:café|c(?:\.(?=,| \p{Ll})|(?=\.)))": "une cuillère à café",
        r"\bc\.(?= à (?:soupe|café|thé))": "cuillère",
        r"s(?<=[IVX](?:e|ᵉ|ème) s)\b(?:\.(?=,| \p{Ll})|(?=\.))": "siècle",
        r"arr(?<=[0-9IVX](?:e|ᵉ|er|ème) arr)\b(?:\.(?=,| \p{Ll}))?": "arrondissement",
    },
    number_sign="numéro",
    symbols=signs.MEANINGS["fr"],
    address_marks=signs.NAMES["fr"],
)
