"""Abbreviations whose dot need not end a sentence.

Text is split before its language is known, so none may be a common word in another language.
"""

import regex

from serve_app.text.notation import word_set

NEVER_LAST = word_set(
    "Mr Mrs Ms Mx Drs Prof Rev Hon Capt Lt Sgt Cpl Pvt Cmdr Col Gen Maj Adm Det Gov Sen Pres Supt "
    "Atty Fr Mt vs v cf viz e.g i.e E.g I.e a.k.a Attn "
    "Sra Srta Sres Sras Dra Dña Lic Ing Arq Profa Av Avda Sto Sta Exmo Exma Engª ej "  # es, pt
    "Lcda Mtro Mtra Gral Pdte Excmo Excma Pza Ctra Urb Edif Fdo Depto Dpto Srs Pça Trav sra dra "
    "Mme Mmes Mlle Mlles MM Mgr Pr Dre Bd Bld Boul Bât av bd "  # fr
    "Sig Sigg Sig.ra Sig.na Dott Dott.ssa Prof.ssa Avv Geom Rag Egr sig dott prof avv "  # it
    "Dr.ssa Spett Mons Fraz Gent.mo Gent.ma ing cfr "
    "Hr bzw ggf evtl inkl zzgl vgl sog "  # de
    "नं सं पृ क्र दि उदा प्रा "
    "डॉ डा प्रो श्री सुश्री पं स्व कु मो ए बी सी डी एफ एच जे के एल एम एन ओ पी आर एस टी वी"
)
"""Titles and similar words, which never end a sentence. Letter case matters."""

BEFORE_NUMBER = word_set(
    "no nos fig figs vol ch chap sec art para p pp pg ep ver ext tel est c ca ref rm ste apt fl rt "
    "exp op eq rs dep arr flt jan feb apr jun jul aug sep sept oct nov dec "
    "pág págs pag pagg núm nro nº tél tfno tlf telf cel cap nr réf rif hab apto apdo artt cód cod "
    "ago mag lug ott dez dom jue vie ag d.lgs"
)
"""After these, the sentence continues if a digit follows. They are listed in lower case."""

LAST_BEFORE_CAPITAL = word_set(
    "etc appt acct amt pmt qty avg bal est esp misc pkg mgmt govt ea min mins max sec secs hr hrs "
    "wk wks mo mos yr yrs sq cu fl yd yds mi gal qt pt pts tsp tbsp doz pcs lg sm med "
    "temp deg reg mtg "
    "ecc aprox env ud uds vd vds dpto depto ltda cía máx mín izq izda dcha cta dto dcto admón qté "
    "qtd qtde mln mld cpr cda cdas cdta cdita xíc ई लि रु उ.प्र म.प्र हि.प्र म.नं "
    "जन फ़र फर अप्रै जुल अग सित अक्टू नव दिस "
    "ene feb abr jun jul sep sept oct nov dic janv févr avr juil déc fev giu lun mié sáb"
)
"""After these, the sentence continues unless a capital follows. They are listed in lower case."""

SOMETIMES_LAST = word_set(
    "Dr St Jr Sr Esq Inc Ltd Co Corp Bros Assn Univ Rep Asst Intl Dept dept Approx approx "
    "Ariz Calif Fla Okla Tenn incl excl Vol Ave Rd Blvd Ln Ct Pl Sq Ter Cir Pkwy Hwy "
    "Rte Bldg Apt Ste Ft al ft lb lbs oz "
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Tues Wed Thu Thur Thurs Fri Sat Sun "
    "Weds Mass Cat EE UU RR HH"
)
"""After these, the sentence continues unless a typical first word follows. Letter case matters."""

GOES_ON = regex.compile(
    r"(?<=\b(?:(?<!I )[Aa]m|[Vv]om|[Zz]u[mr]|[Aa]b|[Ii]m|[Dd]e[rnm]) [0-9]{1,2}|\bd\. h|\bu\. a)"
    r"|(?<=\b(?:(?:el|del|al) s|[Ss]éc))\. [IVX]|(?<=[0-9] mill)\. d|(?<=\bp)\. e"
    r"|(?<=\b(?:p\.|p[aeo]r|ad) e[xs])|(?<=[0-9IVX] [ad])\. C|(?<=[0-9] c)\. à"
    r"|(?<=\b(?:c\. à [sc]|[0-9] (?:comp|col|cp|kr|[kcm][gml]|h)))\. \p{Ll}"
    r"|(?<=\b(?:seg|ter|qua|mer))\. [aà]"
    r"|(?<=[lL]['’](?:avv|ing|arch|on|art))|(?<=\b(?:bât|[Rr]éf))|(?<=\bchap)\. [IVX]"
    r"|(?<=\b(?:dal|al) bin)\. [0-9]|(?<=\b[Aa]rt\. [LRD])"
    r"|(?<=\bz)\. B|(?<=\bd)\. h|(?<=\bu)\. a"
)
"""Matches at a dot that is inside a phrase, as in "s. XIX", "am 3. Oktober" and "z. B."."""
