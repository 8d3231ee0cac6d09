"""The shorthand of prescriptions, vital signs, laboratory results and clinical notes."""

from serve_app.text.english.context import (
    DOT,
    follows,
    is_among_capitals,
    mentions,
    precedes,
    table,
)
from serve_app.text.english.glossary import Terms, in_any_case, spelled
from serve_app.text.english.words import cardinal, plural
from serve_app.text.notation import phrase
from serve_app.text.rules import Match, Parser

_DOSING = (
    "mg mcg ml meq iu units tab tabs tablet tablets capsule capsules caps puff puffs gtt gtts drop "
    "drops dose doses dosing dosage sig rx prescribed prescription medication pill pills insulin "
    "inhaler ointment cream po prn bid tid qid qd qhs qam qpm iv im"
)
_CLINIC = (
    "patient patients pt pts doctor nurse clinic hospital diagnosis diagnosed symptoms pain nausea "
    "fever blood lab labs vitals bp hr rr spo sat bpm mmhg dl mmol exam surgery chest cardiac hx "
    "dx htn copd chf denies presents admitted allergies allergy ekg ecg mri ct pulse wbc cbc "
    "scan infection therapy cough ldl hdl cholesterol glucose icu dyspnea sepsis temp sob"
)
_is_dosing = mentions(_DOSING)
_is_clinical = mentions(f"{_DOSING} {_CLINIC}")
_is_about_eyes = mentions("drop drops gtt gtts eye eyes instill ophthalmic")
_is_about_ears = mentions("ear ears otic")
_is_trade = mentions("auction price offer shares contract invoice purchase vendor supplier box")
_follows_determiner = follows(
    r"\b(?i:an?|the|your|my|our|their|his|her|to|i|he|she|we|you|they|will) "
)
_follows_dose = follows(
    r"(?i:[0-9] ?(?:mg|mcg|g|ml|meq|iu|units?|tabs?|tablets?|caps?|capsules?|puffs?|drops?|gtts?)"
    r"|\b(?:po|iv|im|sl|prn|[bqt]id|qd|q[0-9-]{1,5}h|daily|by mouth|tablet|capsule|o[dsu]))\.?,? "
)
_follows_figure = follows(r"(?:[0-9¼-¾]|\b(?i:one|two|three|four|half)) ?")
_precedes_value = precedes(r":? (?:of |is |was )?[<>]?[0-9]{1,3}(?![0-9])")
_precedes_number = precedes(r" ?(?:#|[0-9]{4}|(?i:box|number))")
_follows_one = follows(r"(?:(?<![0-9.-])1|\b(?i:one)) ?")
_follows_the = follows(r"\b[Tt]he ")
_precedes_logic = precedes(r" (?:operator|gate|condition|clause|keyword|operation|function)")
_precedes_name = precedes(r"\.? \p{Lu}\p{Ll}")
_ends_result = precedes(r"[.,;]|$| for\b")
_follows_take = follows(r"\b(?i:take|give|apply|administer|taken|given)\b[^.!?]{0,30}")
_precedes_area = precedes(r"\.? ?(?:ft|m|in|[0-9])\b")
_follows_vitamin = follows(r"(?i:vitamin|vit\.?) ")
_has_other_result = mentions("na cl cr bun hgb hct plt meq")


def _is_result(token: Match) -> bool:
    """Whether this names the vital sign or the laboratory value that follows it."""
    return _precedes_value(token) and (_is_clinical(token) or _has_other_result(token))


def _is_direction(token: Match) -> bool:
    return _follows_dose(token) and _is_dosing(token) and not _precedes_area(token)


def _is_dosing_term(token: Match) -> bool:
    """Whether a form that is also a word, such as "bid", is a direction for use here."""
    if _follows_dose(token):
        return True
    if _follows_determiner(token) or _is_trade(token) or _precedes_number(token):
        return False
    return _is_dosing(token) or (token[0] in ("BID", "PO") and _follows_take(token))


def _dotted(readings: dict[str, str]) -> dict[str, str]:
    return in_any_case({".".join(form): reading for form, reading in readings.items()})


_FREQUENCIES = table(
    """tid = three times a day; qid = four times a day; qd = once a day; qod = every other day;
    qhs = at bedtime; qam = every morning; qpm = every evening; prn = as needed;
    npo = nothing by mouth; qds = four times a day; qwk = every week;
    qac = before every meal"""
)
_ALSO_WORDS = table("bid = twice a day; po = by mouth")
_AFTER_DOSE = table(
    """bd = twice a day; tds = three times a day; hs = at bedtime; ac = before meals;
    pc = after meals; sl = under the tongue; pr = rectally; sc sq subq subcut = subcutaneously;
    inh = inhaled; achs = before meals and at bedtime"""
)
_EYES = table("OD = in the right eye; OS = in the left eye; OU = in both eyes")
_EARS = table("AD = in the right ear; AS = in the left ear; AU = in both ears")

TERMS = (
    Terms(_dotted(_FREQUENCIES | {"bid": _ALSO_WORDS["bid"]})),
    Terms(
        in_any_case(_FREQUENCIES)
        | table(
            "qAC = before every meal; qHS = at bedtime; qAM = every morning; qPM = every evening"
        ),
        lambda token: token[0].lower() not in ("tid", "qd", "qam", "npo") or _is_clinical(token),
    ),
    Terms(in_any_case(_ALSO_WORDS) | _dotted(_ALSO_WORDS), _is_dosing_term),
    Terms(in_any_case(_AFTER_DOSE) | _dotted(_AFTER_DOSE), _is_direction),
    Terms(_EARS, lambda token: _follows_dose(token) and _is_about_ears(token)),
    Terms(_EYES, lambda token: _follows_dose(token) and _is_about_eyes(token)),
    Terms(
        in_any_case(table("tabs = tablets; caps = capsules; gtts = drops; supp = suppository")),
        lambda token: _follows_figure(token) and _is_dosing(token),
    ),
    Terms(
        in_any_case(table("cap = capsule; gtt = drop")),
        lambda token: _follows_one(token) and _is_dosing(token),
    ),
    Terms(in_any_case(table("gtt = drops")), _follows_figure),
    Terms(
        table(
            """HR = heart rate; RR = respiratory rate; Temp = temperature; Wt wt = weight;
            Ht = height; Na = sodium; K = potassium; Cl = chloride; Ca = calcium; Mg = magnesium;
            Cr = creatinine; Hgb Hb = hemoglobin; Hct = hematocrit; Plt PLT = platelets;
            Glu = glucose; T = temperature; HCO3 = bicarb"""
        ),
        lambda token: _is_result(token) and not _follows_vitamin(token),
    ),
    Terms(
        table(
            """h/o = history of; s/p = status post; r/o R/O = rule out; f/u F/U = follow up;
            N/V n/v = nausea and vomiting; N/V/D = nausea, vomiting and diarrhea; Hx hx = history;
            Dx dx = diagnosis; Tx tx = treatment; Sx sx = symptoms; Fx fx = fracture;
            PMH PMHx = past medical history; SOB = shortness of breath; HTN = hypertension;
            WNL wnl = within normal limits; abd = abdominal; bilat = bilateral;
            Disp disp = dispense; NKA = no known allergies"""
        ),
        _is_clinical,
    ),
    Terms(
        table("c/o = complains of"), lambda token: _is_clinical(token) and not _precedes_name(token)
    ),
    Terms(
        table("neg = negative; pos = positive"),
        lambda token: _is_clinical(token) and _ends_result(token),
    ),
    Terms(
        table("Pt pt = patient; Pts = patients"),
        lambda token: _is_clinical(token) and not (_follows_figure(token) or _precedes_name(token)),
        abbreviated=True,
    ),
    Terms(
        spelled("ALT AST BUN ALP ANA ED ER IM PE PAD CAD ALS ADD RA MI DOA ARB ABG TIA OD"),
        lambda token: _is_clinical(token) and not is_among_capitals(token),
    ),
    Terms(spelled("OR"), lambda token: _follows_the(token) and not _precedes_logic(token)),
    Terms(
        spelled("OB-GYN OB/GYN Ob-Gyn Ob/Gyn ob-gyn ob/gyn")
        | table(
            """NKDA = no known drug allergies; SpO2 SPO2 SpO₂ = S.P.O two; SaO2 = S.A.O two;
            FiO2 = F.I.O two; PaO2 = P.A.O two; PaCO2 pCO2 = P.C.O two; A1c A1C a1c = A. one C;
            HbA1c HbA1C HBA1C HgbA1c = hemoglobin A. one C; A-fib = AFib; ACE-I = ACE inhibitor;
            T2DM = type two diabetes; T1DM = type one diabetes"""
        )
    ),
)

_PERIODS = table("h hr hrs hour hours = hour; min mins = minute; d day days = day; w wk wks = week")


def _period(match: Match) -> str:
    """Reads "4-6h" as "four to six hours"."""
    unit, low, high = _PERIODS[match["unit"].lower()], match["low"], match["high"]
    return phrase(
        cardinal(low),
        high and f"to {cardinal(high)}",
        unit if low == "1" and not high else plural(unit),
    )


def _interval(match: Match) -> str | None:
    # "Q4H" may be a part number, and "Q2 hours" the hours worked in a quarter.
    if match[0][0] == "Q" and not _is_clinical(match):
        return None
    return f"every {_period(match)}".replace("every one ", "every ")


_PERIOD = (
    r" ?(?P<low>[0-9]{1,2})(?:[-–](?P<high>[0-9]{1,2}))? ?"
    r"(?P<unit>(?i:hours?|hrs?|h|mins?|days?|d|wks?|w))\b"
)
PASSES = (
    Parser(
        r"\b(?i:prn)(?= (?i:pain|nausea|fever|anxiety|cough|sleep|insomnia|headache|n/v)\b)",
        lambda _: "as needed for",
    ),
    Parser(
        r"\b(?P<age>[0-9]{1,3}) ?(?i:y/?o|y\.o\.) ?(?P<sex>[MF])\b",
        lambda match: f"{cardinal(match['age'])} year old {'fe' * (match['sex'] == 'F')}male",
    ),
    Parser(rf"\b[qQ]\.?{_PERIOD}{DOT}", _interval),
    Parser(
        rf"(?<=[A-Za-z.,] )[xX×]{_PERIOD}",
        lambda match: f"for {_period(match)}" if _is_clinical(match) else None,
    ),
)
