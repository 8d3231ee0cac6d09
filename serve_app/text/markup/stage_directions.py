"""Removes actions and tones of voice that are written into a reply, as `*sighs*` or `[laughs]`.

They are recognised by their first words, so an ordinary bracket waits for about one word. Round
brackets and emphasis have many other uses, so they accept fewer words than square brackets.
"""

from serve_app.text.markup.tokens import NOT_A_LINK, Token, remove

_OWN = "(?:(?:an?|the|his|her|my|their|one) )?"
_ACTIONS = "|".join(
    (
        # English
        "(?:laugh|sigh|smirk|wink|gasp|groan|whisper|murmur|mutter|scoff|snicker)(?:s|ing)",
        "(?:chuckl|giggl|smil|mumbl)(?:es|ing)|(?:grin|nod|shrug|sob)(?:s|[ndgb]ing)",
        "laughter|chuckle|giggle|sigh|wink|gasp|applause|snorts|sniffs|sniffles|cries|coughs",
        "sneezes|yawns|gulps|blushes|frowns|winces|pouts|hums|exhales|inhales|breathes|pauses",
        "hesitates|thinks|ponders|leans|claps|facepalms?|waves|hugs|shouts|screams|stammers",
        f"clear(?:s|ing) {_OWN}throat|throat clear(?:ing)?|takes {_OWN}(?:deep )?breath",
        f"(?:rolls|shakes|tilts|scratches|raises|nods|claps) {_OWN}(?:eyes|head|eyebrows?|hands)",
        "bursts (?:out|into) (?:laughing|laughter|tears)|lets out an? [a-z ]{3,30}+",
        "voice (?:softens|cracks|breaks|drops|trails off)|eyes (?:widen|light up|twinkle)",
        # Spanish and Portuguese
        "(?:se )?ríe|riendo|rindo|ris[ao]s|risadas?|suspir(?:a|o|ando)",
        "sonríe|sonriendo|sorri(?:ndo)?",
        "suss?urra(?:ndo)?|tose|carraspea|pigarreia|(?:se aclara la|limpa a) garganta|asiente",
        "guiña(?: un ojo)?|bosteza|se encoge de hombros|aplausos",
        # French
        "rit|rires?|soupire?|sourit|sourire|en (?:sou)?riant|chuchote|murmure|tousse|clin d.œil",
        "(?:s.éclaircit|se racle) la (?:gorge|voix)|hausse les épaules|hoche la tête",
        # Italian
        "(?:sor)?ridendo|risat[ae]|ridacchia|sospir[ao]|sorride|tossisce|annuisce|applausi",
        "si schiarisce la (?:voce|gola)|(?-i:ride|ri)",
        # Hindi
        "(?:ह[ँं]स|मुस्कु?रा|फुसफुसा|आह भर|गला साफ़? कर)(?:ते हुए|त[ाी] है|कर)|ह[ँं]सी|गहरी सा[ँं]स",
    )
)
_NOUNS = "laugh|smile|grin|nod|shrug|groan|whisper|breath|pause|silence|pausa|sonrisa|sorriso"
"""Alone, these may be ordinary words. After an adjective, as in "long pause", they are not."""
_SOUNDS = (
    "cough(?:ing)?|yawn|gulp|sniff(?:le)?|sob|ahem|beat|crosstalk|phone ring(?:s|ing)"
    "|excited|happy|sad|angry|nervous|curious|sarcastic|cheerful|calm|surprised|annoyed|frustrated"
    "|thoughtful|serious|playful|crying|shouting|thinking|humming|singing|music|inaudible|typing"
    "|música|musique"
)
"""These are directions only in square brackets."""
_TONES = (
    "(?:soft|gent|warm|cheerful|excited|angri|nervous|sarcastical|playful|mischievous|sheepish)ly"
)
_ADJECTIVE = (
    "(?:an? )?(?:soft|light|gentle|warm|nervous|awkward|heavy|deep|long|short|brief|big|small"
    "|little|slight|quiet|loud|dramatic|thoughtful|hearty|evil|happy|sad|petit|breve|leve) "
)
_ADVERB = r"\p{L}{2,14}(?:ly|mente?)|again|back|a (?:bit|little)|suaves?|nervios[ao]s?|piano"
_MORE = r"[\p{L}\p{M}'’ ,-]{1,60}+"
_LEADS_ON = (
    "and|then|at|with|in|to|for|under|out|off|while|forward|closer|hello|goodbye|y|et?|co[nm]"
)
_DIRECTION = (
    rf"(?:(?:(?:{_ADJECTIVE})(?:(?P<noun>{_NOUNS})|(?P<action>{_ACTIONS}))"
    rf"|(?:s?he |[a-z]{{2,12}}ly )?(?&action))(?: (?:{_ADVERB}))?"
    rf"(?:,? (?:{_LEADS_ON})\b(?:{_MORE})?)?"
    rf"|(?:in|with) (?:{_ADJECTIVE}(?:voice|tone)|an? (?&noun)))\.{{0,3}}"
)
_CJK_ACTIONS = (
    "笑|叹[了一口]{0,3}气|叹息|嘆[了一口]{0,3}氣|[点摇挠歪][了点摇挠]{0,2}头|眨[了眨]{0,2}眼"
    "|耸[了耸]{0,2}肩|清[了清]{0,2}嗓子?|轻咳|[轻小低]声|停顿|沉默|深吸一口气|鼓掌|掌声|捂脸|脸红|害羞|哽咽|思考"
    "|ため息|溜息|咳払い|小声|うなず|頷|照れ|拍手|沈黙"
)
_CJK_MANNER = r"[微大苦轻偷坏冷干傻爆]|\p{Han}{2,4}地|轻轻|微微|深深|哈哈大?|无奈|温柔|短暂|稍作"
_CJK_DIRECTION = (
    rf"[汗泣涙哭]|(?:{_CJK_MANNER})?一?(?:{_CJK_ACTIONS})"
    r"(?:声|了?笑|片刻|示意|了?一[下声]|中|地?说道?|[着，]\p{Han}{1,12}+|\p{Hiragana}{1,6}+|[汗泣])?"
)
_AFTER_SUBJECT = (
    r"\b(?:he|she|it|who|that|one|the|an?|his|her|your|my|our|of|to|word|verb|always|never|just"
    r"|still|really|actually|only|is|was|are|not|keep|il|elle|él|ella) "
)
"""An emphasised word after one of these belongs to the sentence."""
_EMPHASISED_WORD = (
    r"(?:(?-i:Laughter|Applause|Waves|Hugs|[A-Z][a-z]{2,12}ing)|(?<=\p{L} .)(?:[a-z]{2,12}ing"
    r"|thinks|hugs|waves|leans|cries|shouts|screams|breathes|hums|claps|hesitates|ride))[*_]"
)
"""Matches an emphasised word that is the subject of a sentence, or a common verb inside one."""
_STARTS_SENTENCE = r"(?:^|[\n.!?…\"”] ?|[*\])] )"
_GESTURES = (
    "(?:adjust|look(?!s (?:good|great|fine|like|right|ok))|glance|stare|gaze|blink|beam|sip|tap|rub"
    "|shift|stifle|gesture|point|pat|stroke|twirl|crack|bow|bite|lower|grab|fidget|shuffle|wipe"
    "|straighten|stretche|crosse|scratche|shake|tilt|sit|lean|snap|drum|speak|flip)s"
)
"""With words after them, these are directions at the start of a sentence or a clause."""
_ANY_ACTION = (
    r"(?-i:(?!(?:always|perhaps|thanks|sometimes|besides|does|yes|its|was|has|oops)\b)"
    rf"[a-z]{{2,14}}[^\Wsui]s(?: {_MORE})?)"
)
"""Matches a verb with no subject and no capital, as in "*adjusts glasses*"."""

_OPENER = (
    r"(?:(?P<square>\[)|(?P<round>(?<![a-z])\(|[（【])"
    rf"|(?<![*_a-z0-9]|{_AFTER_SUBJECT})(?P<mark>[*_])(?!{_EMPHASISED_WORD})[(（]?)"
)
# Less certain words, which count only after certain opening marks or at the start of a sentence.
_BY_OPENER = (
    rf"(?<={_STARTS_SENTENCE}.|\[|, \*){_GESTURES} {_MORE}\.?"
    rf"|(?(square)(?!pause\])(?:(?&noun)|{_SOUNDS}|{_TONES})(?: tone| voice| playing)?"
    rf"|(?:(?<={_STARTS_SENTENCE}.)(?-i:(?=[a-z]))(?:(?&noun)|beat|cough|thinking|crying)"
    rf"|(?(mark)(?:cough|ahem|gulp|yawn|sniff|shrug)|(?<={_STARTS_SENTENCE}.){_TONES})))"
)
_CLOSER = r"(?(mark)[)）]?(?P=mark)|[\])）】])"
# The tokens share this pattern, which is slow to compile.
_PATTERN = (
    rf"(?P<taken>{_OPENER}(?:{_DIRECTION}|{_CJK_DIRECTION}|{_BY_OPENER}){_CLOSER})"
    rf"(?(square){NOT_A_LINK})"
)

BRACKETED = (
    Token(r"\[", _PATTERN, remove),
    Token("(（【", _PATTERN, remove, is_closed=True),
    Token(
        "<",
        r"<(?:laugh|chuckle|giggle|sigh|cough|sniffle|groan|yawn|gasp)s? ?/?>",
        remove,
        is_closed=True,
    ),
)
EMPHASISED = (
    Token("*_", _PATTERN, remove, is_closed=True),
    Token(
        "*",
        rf"(?<={_STARTS_SENTENCE})(?P<taken>\*{_ANY_ACTION}\*)(?: ?(?-i:[\p{{Lu}}\r\n\"“])| ?\Z)",
        remove,
    ),
)
