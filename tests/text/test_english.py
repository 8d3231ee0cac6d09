import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text.english import AMERICAN, BRITISH
from serve_app.text.normalise import to_spans
from serve_app.text.splitting import split
from tests.support.growth import in_linear_time

# The readings are model-labelled.
READINGS = """
It holds 2,615 crates. | It holds two thousand six hundred fifteen crates.
1234 crates | one thousand two hundred thirty-four crates
In 2019, 2040 homes | In twenty nineteen, two thousand forty homes
the 2024 elections | the twenty twenty-four elections
about 1200 | about one thousand two hundred
1000000 or 40 000 | one million or forty thousand
85K fans, a 5K run | eighty-five thousand fans, a five K run
It fell to -7 overnight. | It fell to minus seven overnight.
−0.5°C or .25 | minus zero point five degrees Celsius or point two five
the 23rd, in the 1980s | the twenty-third, in the nineteen eighties
the '90s, her 30s, 100s | the nineties, her thirties, hundreds
Battery at 80%. | Battery at eighty percent.
１２％ or ٤٢ | twelve percent or forty-two

They raised $7.2 million. | They raised seven point two million dollars.
Mrs Lee paid $300 in 1905. | missus Lee paid three hundred dollars in nineteen oh five.
Pay $18.40 by 6:00. | Pay eighteen dollars and forty cents by six o'clock.
$1, £0.01, 5 €, $3k | one dollar, one penny, five euros, three thousand dollars
20 CAD or 12,50 € | twenty Canadian dollars or twelve euros and fifty cents
$60–$90 or $5 to $10 million | sixty to ninety dollars or five to ten million dollars
a $35 fee, -$2 | a thirty-five dollar fee, minus two dollars
$10/user/mo. | ten dollars per user per month.

1 kg, 2 kg, 2-3 lbs/wk | one kilogram, two kilograms, two to three pounds per week
Henry VIII built a 12m wall. | Henry the eighth built a twelve meter wall.
5'11" and 950 sq. ft. in all | five feet eleven inches and nine hundred fifty square feet in all
4 in. of snow, 1 in 5 | four inches of snow, one in five
He said "take 5" twice | He said "take five" twice
Wait 30s or 1h 25m. | Wait thirty seconds or one hour twenty-five minutes.
2πr² and 1½ | two pi r squared and one and a half
¼ tsp, 2 3/4 cups | a quarter of a teaspoon, two and three quarters cups
Rated 4/5, open 24/7 | Rated four out of five, open twenty-four seven
COVID-19, 10-15 days | COVID-nineteen, ten to fifteen days
a 9x13 pan, 2:1 | a nine by thirteen pan, two to one
10 - 3 = 7 and 2 x 4 = 8 | ten minus three equals seven and two times four equals eight

Due June 9, 2031. | Due June ninth, twenty thirty-one.
On 9 June 2005 | On the ninth of June two thousand five
In May 2020 prices fell | In May twenty twenty prices fell
2027-01-15 | January fifteenth, twenty twenty-seven
3/4/2021 | March fourth, twenty twenty-one
Due 3/4, add 3/4 | Due March fourth, add three quarters
Tue., Sept. 9–12 | Tuesday, September ninth to twelfth
Jan saw the Sun on Sat. | Jan saw the Sun on Saturday.
At 9:05am or 5 p.m. or 14:00 | At nine oh five A.M or five P.M or fourteen hundred
Mon-Fri, 9am-5pm EST | Monday to Friday, nine A.M to five P.M E.S.T
done in 2:41:09 | done in two hours forty-one minutes and nine seconds

007 or 4155012 | zero zero seven or four one five five zero one two
555-0142 | five five five, zero one four two
1-800-555-0199 | one, eight hundred, five five five, zero one nine nine
Your PIN is 1984. | Your PIN is one nine eight four.
Order 500 units on order 4821. | Order five hundred units on order four eight two one.
The card ends in 2027. | The card ends in two zero two seven.
The lease ends in 2027. | The lease ends in twenty twenty-seven.
Room 806, seat 14F | Room eight zero six, seat fourteen F
K7QX2B | K seven Q.X two B

World War II, Chapter IV | World War two, Chapter four
After Part I, I told Mary I had an IV. | After Part one, I told Mary I had an IV.
St. Anne is on Elm St. | saint Anne is on Elm Street.
Dr. Osei of Maple Dr. is in. | doctor Osei of Maple Drive is in.
305 W. 48th St., Apt. 5C | three oh five west forty-eighth Street, apartment five C
Dayton, OH 45402 | Dayton, Ohio four five four zero two
Ann Lee, MD, is OK | Ann Lee, MD, is OK
No. 4, approx. 2 w/ ice, e.g. tea | number four, approximately two with ice, for example tea
Pack rope, tape, etc. Then go. | Pack rope, tape, et cetera. Then go.
We’re sure it wasn’t late... “Well”. | We’re sure it wasn’t late... “Well”.

See https://example.org/a-b. | See example dot org slash A. dash B.
x.com?id=42 | X dot com question mark I.D equals forty-two
pat.lee7@example.com | pat dot lee seven at example dot com
report_2024.pdf | report underscore twenty twenty-four dot P.D.F
@ann_b, #SummerSale | at ann underscore b, hashtag SummerSale
R&D on MP3s, v1.2.3 | R and D on MP three s, version one point two point three
Shipped 🚀 👍🏽 | Shipped rocket thumbs up sign

They improved to 23-14. | They improved to twenty-three and fourteen.
The Cubs (94-68) won 3-2. | The Cubs (ninety-four and sixty-eight) won three to two.
with 2:00 left, 5/9 from three | with two minutes left, five out of nine from three
the 49ers and the under-5s | the forty-niners and the under-fives
2 T sugar, 2 lg. eggs | two tablespoons sugar, two large eggs
2 x 400g tins | two times four hundred gram tins
25cm/10in | twenty-five centimeters or ten inches
250 mg/5 mL | two hundred fifty milligrams per five milliliters
a 54 y/o with 4 mEq/L | a fifty-four year old with four milliequivalents per liter
a disc at L4-L5 | a disc at L four-L five
1.2m units, up 3.2pc | one point two million units, up three point two percent
between $3 and $4 million | between three and four million dollars
€0.92 or $5/$9 | ninety-two euro cents or five dollars, nine dollars
In 1215, only 1250 came. | In twelve fifteen, only one thousand two hundred fifty came.
and 1920 of them left | and one thousand nine hundred twenty of them left
Invoice #INV-20394 | Invoice number I.N.V, two zero three nine four
Your locator is QWERTA. | Your locator is Q.W.E.R.T.A.
Delta 2214, seats 14A-14C | Delta two two one four, seats fourteen A to fourteen C
Dial *67 or 311. | Dial star six seven or three one one.
CS 101, 5W-30, 50/30/20 | CS one oh one, five W thirty, fifty thirty twenty
00:1A:2B:3C:4D:5E | zero zero, one A, two B, three C, four D, five E
in San Jose, Calif., after 9/11 | in San Jose, California, after nine eleven
if x > 5 | if x is greater than five
3.85/4.0 | three point eight five out of four point zero
The Bills are 11-6. | The Bills are eleven and six.
The 787 seats 248. | The seven eighty-seven seats two hundred forty-eight.
2 (15 oz) cans | two (fifteen ounce) cans
up to 312p, in 720p | up to three hundred twelve pence, in seven twenty p
5 yrs/60,000 mi | five years or sixty thousand miles
＄１，２００ | one thousand two hundred dollars
20 km N of here | twenty kilometers north of here
GB29 NWBK 6016 19 | G.B two nine, N.W.B.K, six zero one six, one nine

3/4 cup, 1/2 mile | three quarters of a cup, half a mile
½ oz or 1/4 acre | half an ounce or a quarter of an acre
a 1/2 mile walk, 3/4-inch nails | a half mile walk, three quarter-inch nails
1/2 off for 1/2 an hour | half off for half an hour
Use 1/4-1/2 tsp | Use one quarter to half a teaspoon
15/16 in. thick | fifteen sixteenths of an inch thick
Trim by 1/8" more | Trim by one eighth inch more
Wed 5/14 works, or EOD 5/9 | Wednesday May fourteenth works, or EOD May ninth
8 p.m. ET/5 p.m. PT | eight P.M E.T or five P.M P.T
1m 20s | one minute twenty seconds
420 ppm, up 0.2 pp | four hundred twenty parts per million, up zero point two percentage points
4% p.a. or 3% y/y | four percent per annum or three percent year over year
just 2/$5, or $3 x 2 | just two for five dollars, or three dollars times two
JFK–LHR, S–XL | JFK to LHR, S to XL
60"W x 80"L | sixty inches wide by eighty inches long
62 in (158 cm) | sixty-two inches (one hundred fifty-eight centimeters)
800 lm, 2700K | eight hundred lumens, two thousand seven hundred kelvin
9 st 4 lb, 10 U of insulin | nine stone four pounds, ten units of insulin
‘It’s 6’ he said | ‘It’s six’ he said
acct x4821 | account ending in four eight two one
sent to (XXX) XXX-4821 | sent to the number ending in four eight two one
SWIFT code: CHASUS33 | SWIFT code: C.H.A.S.U.S three three
$5 (reg. $9) | five dollars (regular nine dollars)
two F-35s | two F-thirty-fives
The temp. is up, so hire a temp. | The temperature is up, so hire a temp.
clinic.health/login, 20.x | clinic dot health slash login, twenty point x
"""


def spoken(text, language="en-US"):
    return "".join(span.spoken for span in to_spans(text, 0, len(text), language))


@pytest.mark.parametrize("row", [row for row in READINGS.splitlines() if row])
def test_english_is_read_as_a_person_would(row):
    text, reading = row.split(" | ")
    assert spoken(text) == reading


def test_british_voices_keep_british_habits():
    assert spoken("115 on 3/4/2021", "en-GB") == (
        "one hundred and fifteen on April third, twenty twenty-one"
    )


def test_control_characters_are_silent():
    assert spoken("a\x00b\ud800") == "a b "


def test_each_token_is_its_own_rewrite():
    text = "Pay $5.20 on Jan 3 for 2 kg."
    tokens = [text[start:end] for start, end, _ in AMERICAN.rewrites(text)]
    assert tokens == ["$5.20", "Jan", "3", "2", "kg"]


@pytest.mark.parametrize(
    "text",
    [
        "Your appt. takes approx. 20 min. at Bldg. 7, Rm. 19 on Sat. morning.",
        "Sen. Diaz and Lt. Col. Reeve left Ft. Worth, i.e. home, on Thurs. night.",
        "The est. bal. on acct. no. 12 is $5 ea. incl. tax, excl. misc. fees.",
        "Add 1 c. sugar, 2 lg. eggs and 1 med. onion in 2-in. cubes.",
        "Sen. Lee (R-Fla.) cited Vol. II and Eq. 3 of policy no. X12345.",
        "Add 2 tbsp. oil, 3 fl. oz. milk and 4 in. of string, as in Fig. 3, pp. 4-5.",
    ],
)
def test_an_abbreviations_dot_neither_cuts_nor_pauses(text):
    assert len(list(split(text))) == 1
    assert spoken(text).index(".") == len(spoken(text)) - 1


@pytest.mark.parametrize(
    "unit", ["9", "1 ", "1/", "A", "A1", "I", "x", "*", "(", "a.", "a-", "/a", "1'", "A ", "🚀"]
)
def test_long_runs_are_read_quickly(unit):
    in_linear_time(lambda chars: spoken("code " + unit * (chars // len(unit))), 2400)


FRAGMENTS = st.sampled_from(
    [
        *"0123459.,:/-–$€%½²^#'\"x+( ",
        *("00", "12", "2024", "th", "s", "m", "in", "k", "A", "II", "pm", " to ", "USD", "⁄"),
        *("May ", "on ", "code ", "Room ", "Henry ", "St. ", "exp ", "a.com", ".pdf", "\U0001faff"),
    ]
)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.lists(FRAGMENTS, max_size=12).map("".join), st.sampled_from([AMERICAN, BRITISH]))
def test_any_mixture_of_forms_is_read_without_digits(text, rules):
    left = list(text)
    for start, end, reading in reversed(list(rules.rewrites(text))):
        left[start:end] = reading
    assert not any(character.isdecimal() for character in left)
