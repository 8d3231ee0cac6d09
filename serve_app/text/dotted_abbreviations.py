"""Abbreviations, in languages other than English, whose dot need not end a sentence.

Text is split before its language is known, so none of these may be a common word in another
language. `boundaries` joins each set to the English one of the same name.
"""

import regex

from serve_app.text.notation import word_set

NEVER_LAST = word_set(
    "Sra Srta Sres Sras Dra Dña Lic Ing Arq Profa Av Avda Sto Sta Exmo Exma Engª ej "  # es, pt
    "Lcda Mtro Mtra Gral Pdte Excmo Excma Pza Ctra Urb Edif Fdo Depto Dpto Srs Pça Trav sra dra "
    "Mme Mmes Mlle Mlles MM Mgr Pr Dre Bd Bld Boul Bât av bd "  # fr
    "Sig Sigg Sig.ra Sig.na Dott Dott.ssa Prof.ssa Avv Geom Rag Egr sig dott prof avv "  # it
    "Dr.ssa Spett Mons Fraz Gent.mo Gent.ma ing cfr "
    "Hr bzw ggf evtl inkl zzgl vgl sog "  # de
    "नं सं पृ क्र दि उदा प्रा "
    "डॉ डा प्रो श्री सुश्री पं स्व कु मो ए बी सी डी एफ एच जे के एल एम एन ओ पी आर एस टी वी"
)
"""Titles and the like, which something always follows. Letter case matters."""

BEFORE_NUMBER = word_set(
    "pág págs pag pagg núm nro nº tél tfno tlf telf cel cap nr réf rif hab apto apdo artt cód cod "
    "ago mag lug ott dez dom jue vie ag d.lgs"
)
"""The sentence goes on if a digit follows. In lower case."""

LAST_BEFORE_CAPITAL = word_set(
    "ecc aprox env ud uds vd vds dpto depto ltda cía máx mín izq izda dcha cta dto dcto admón qté "
    "qtd qtde mln mld cpr cda cdas cdta cdita xíc ई लि रु उ.प्र म.प्र हि.प्र म.नं "
    "जन फ़र फर अप्रै जुल अग सित अक्टू नव दिस "
    "ene feb abr jun jul sep sept oct nov dic janv févr avr juil déc fev giu lun mié sáb"
)
"""The sentence goes on unless a capital follows. In lower case."""

SOMETIMES_LAST = word_set("EE UU RR HH")
"""The sentence goes on unless a typical first word follows. Letter case matters."""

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
