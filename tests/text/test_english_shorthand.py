"""Codes, shorthand, code in running text, and text in capitals."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text.normalise import to_spans
from tests.support.growth import in_linear_time

# The readings are model-labelled. An indented line continues the one above it.
READINGS = """
S-M-Y-T-H, A as in apple ⇒ S.M.Y.T.H, A. as in apple
It's spelled A N N A. ⇒ It's spelled A. N N A.
commit a1b2c3d ⇒ commit A. one B two C three D
Your password is Tr0ub4dor&3 ⇒
    Your password is capital T, lowercase R, zero, U.B, four, D.O.R, ampersand, three
The Wi-Fi password is "blue_Sky#77", all one word. ⇒
    The Wi-Fi password is "lowercase B.L.U.E, underscore, capital S, lowercase K.Y, hash, seven
    seven", all one word.
Your new password is xK#9$mQ2, and it expires in 24h. ⇒
    Your new password is lowercase X, capital K, hash, nine, dollar sign, lowercase M, capital Q,
    two, and it expires in twenty-four hours.
Your temporary password is Summer2024! ⇒
    Your temporary password is capital S, lowercase U.M.M.E.R, two zero two four, exclamation mark
The password is wrong! ⇒ The password is wrong!
Your password must be 8-16 characters. ⇒ Your password must be eight to sixteen characters.
token=aB3x ⇒ token equals lowercase A, capital B, three, lowercase X
your otp is ab9453 ⇒ your otp is A.B nine four five three
ID 550e8400-e29b-41d4-a716-446655440000 ⇒
    ID five five zero E eight four zero zero, E two nine B, four one D four, A. seven one six,
    four four six six five five four four zero zero zero zero
Use code SAVE20 or code X7K9. ⇒ Use code SAVE twenty or code X seven K nine.
Set the color to #FF5733. ⇒ Set the color to hash F.F five seven three three.
Your gate code is #4471*. ⇒ Your gate code is pound four four seven one star.
PNR ABCDEF ⇒ PNR A.B.C.D.E.F
expires 08/27 ⇒ expires August twenty twenty-seven
Your Visa expires on 11/28. ⇒ Your Visa expires on November twenty twenty-eight.
The offer expires 08/27. ⇒ The offer expires August twenty-seventh.
You got a 404, then a 503. ⇒ You got a four oh four, then a five oh three.
The API returned 429, two 502s and a 403 Forbidden to 503 people. ⇒
    The API returned four twenty-nine, two five oh twos and a four oh three Forbidden to five
    hundred three people.
vitamin D3 2,000 IU ⇒ vitamin D three, two thousand international units
Llama 3.1 70B ⇒ Llama three point one, seventy B
Pick 1,2 or 3,4,5. ⇒ Pick one, two or three, four, five.
The wash took 45m. ⇒ The wash took forty-five minutes.
3m ago ⇒ three minutes ago
In 200m turn left. ⇒ In two hundred meters turn left.
Revenue was 5m. ⇒ Revenue was five million.
It is 3m long. ⇒ It is three meters long.
3,5 kg or 0,25% ⇒ three point five kilograms or zero point two five percent
CHF 1'250.50 ⇒ one thousand two hundred fifty Swiss francs and fifty centimes
€1.234,56 for 1.234.567 or 10.000 people ⇒
    one thousand two hundred thirty-four euros and fifty-six cents for one million two hundred
    thirty-four thousand five hundred sixty-seven or ten thousand people
25 july 2012 ⇒ the twenty-fifth of july twenty twelve
JAN. 15 2020 ⇒ January fifteenth, twenty twenty
Jan-15-2020, 2020-Jan-15, 15-Jan ⇒
    January fifteenth, twenty twenty, January fifteenth, twenty twenty, January fifteenth
21 March-15 April ⇒ the twenty-first of March to the fifteenth of April
due 25.12.24 ⇒ due December twenty-fifth, twenty-four
on may 5 they march 20 miles, and 2 may be enough ⇒
    on may fifth they march twenty miles, and two may be enough
2Q22, Q3 FY24, Q1'25, FY2023-24 ⇒
    second quarter of twenty twenty-two, third quarter of fiscal twenty twenty-four, first quarter
    of twenty twenty-five, fiscal year twenty twenty-three to twenty-four
1/3RD ⇒ one third
(123)-123-5678 ⇒ one two three, one two three, five six seven eight
123-123-5678-1111 ⇒ one two three, one two three, five six seven eight, one one one one
1-413-te-b-1-5 ⇒ one, four one three, T.E, B, one, five
a 2-in-1-day deal ⇒ a two-in-one-day deal
file:///photos/a.jpg ⇒ file colon slash slash slash photos slash A. dot J.P.G
ourdailynews.abc ⇒ ourdailynews dot A.B.C
a@b.com/123-sm ⇒ A. at B dot com slash one two three dash S.M
s3://my-bucket/data.csv ⇒ S three colon slash slash my dash bucket slash data dot C.S.V
bit.ly/3xYz9Qa ⇒
    bit dot L.Y slash three, lowercase X, capital Y, lowercase Z, nine, capital Q, lowercase A
1 tab PO BID ⇒ one tablet by mouth twice a day
q6h PRN ⇒ every six hours as needed
Take 2 tabs p.o. q4-6h prn pain x 7 days. ⇒
    Take two tablets by mouth every four to six hours as needed for pain for seven days.
1 gtt OU qhs ⇒ one drop in both eyes at bedtime
Pt is a 54 y/o M c/o SOB. ⇒ patient is a fifty-four year old male complains of shortness of breath.
BP 120/80, HR 72, SpO2 98% ⇒
    BP one twenty over eighty, heart rate seventy-two, S.P.O two, ninety-eight percent
K 4.1 mEq/L, WBC 11.2 x10^9/L ⇒
    potassium four point one milliequivalents per liter, WBC eleven point two times ten to the
    ninth power per liter
Place your BID now, as the PO is in PO Box 12. ⇒ Place your BID now, as the PO is in PO Box twelve.
LAX, OB-GYN, YAML, FICO ⇒ L.A.X, O.B.G.Y.N, YAML, FICO
Boise, ID ⇒ Boise, Idaho
Fly SFO-LAX-JFK, then from BOI to Seattle (SEA). ⇒
    Fly S.F.O to L.A.X to JFK, then from B.O.I to Seattle (S.E.A).
The SEA was calm. ⇒ The SEA was calm.
UA 123 dep 0745 arr 1610+1, 2 pax, 3N/4D ⇒
    UA one two three departs oh seven forty-five arrives sixteen ten the next day, two passengers,
    three nights, four days
EUR/USD rose 25bps ⇒ euro U.S dollar rose twenty-five basis points
P/E of 22x, $AAPL, 10-K, 19.99% APR ⇒
    P.E of twenty-two times, A.A.P.L, ten K, nineteen point nine nine percent A.P.R
Net income was ($4,500). ⇒ Net income was negative four thousand five hundred dollars.
Operating loss: (1,200) ⇒ Operating loss: negative one thousand two hundred
The basic plan ($20) is fine. ⇒ The basic plan (twenty dollars) is fine.
rated BBB+, a 5/1 ARM, the 10Y yield, a 529 plan ⇒
    rated triple B plus, a five one ARM, the ten year yield, a five twenty-nine plan
1 eur, KES 500/month, ৳300, NT$5, 5 zł ⇒
    one euro, five hundred Kenyan shillings per month, three hundred Bangladeshi takas, five New
    Taiwan dollars, five Polish zlotys
Pay 100 TRY. ⇒ Pay one hundred Turkish Lira.
TOP 10, PHP 8.2, 2 cup, CAD 3D ⇒ TOP ten, PHP eight point two, two cup, CAD three D
300 dpi, 5 kN, 40 N of force ⇒ three hundred dots per inch, five kilonewtons, forty newtons of force
Run git rebase -i HEAD~3 to fix it. ⇒ Run git rebase dash I head tilde three to fix it.
If x != 0 && y, compute xs[i] ** 2. ⇒
    If x is not equal to zero and y, compute X.S at index I to the power of two.
Call getUserById with OPENAI_API_KEY, then foo.bar() and a->b in C++. ⇒
    Call get user by I.D with open A.I A.P.I KEY, then foo dot bar and A. arrow B in C plus plus.
Use --no-cache on *.log, .env and $HOME. ⇒
    Use dash dash no cache on star dot log, dot env and dollar home.
x => n % 2, x = -y ⇒ x arrow n mod two, x equals minus Y
The item(s) from DuPage on eBay for your iPhone ⇒ The item from DuPage on eBay for your iPhone
Bi2O3 ⇒ Bi two O three
⌘K, ⌘⇧P, ⌥ ⏎ ⇒ Command K, Command Shift P, Option Return
Ctrl+Shift+P, Ctrl+A, Ctrl-C, Alt+F4, Ctrl + / ⇒
    Control Shift P, Control A, Control C, Alt F four, Control slash
a win-win, shift-based plan ⇒ a win-win, shift-based plan
Press 1, or * to go back. ⇒ Press one, or star to go back.
Enter your PIN and then #. ⇒ Enter your PIN and then pound.
Dial *123#. ⇒ Dial star one two three pound.
Use * as a wildcard, and # for comments. ⇒ Use star as a wildcard, and hash for comments.
TAKE 500 MG EVERY 6 HRS FOR 2 WKS. ⇒ TAKE five hundred milligrams EVERY six hours FOR two weeks.
DR. SMITH OF 1428 ELM ST IS IN BOISE, ID 83702. ⇒
    doctor SMITH OF fourteen twenty-eight ELM Street IS IN BOISE, Idaho eight three seven zero
    two.
IN 2019, 2040 HOMES PAID A $35 FEE. ⇒
    IN twenty nineteen, two thousand forty HOMES PAID A thirty-five dollar FEE.
OPEN MON-FRI 9AM-5PM, SINCE THE 1980S ⇒
    OPEN Monday to Friday nine A.M to five P.M, SINCE THE nineteen eighties
Warning: THE WASH TOOK 45M and 2H 30M. ⇒
    Warning: THE WASH TOOK forty-five minutes and two hours thirty minutes.
Type Xy7!pq2#z once. ⇒ Type capital X, lowercase Y, seven, exclamation mark, P.Q, two, hash, Z once.
Your recovery code is abcd-efgh-ijkl. ⇒ Your recovery code is A.B.C.D, E.F.G.H, I.J.K.L.
Enter ab12cd for part no. 12-345-AB. ⇒
    Enter A.B one two C.D for part number one two, three four five, A.B.
Jan 12th 2025, or mon 3pm ⇒ January twelfth, twenty twenty-five, or Monday three P.M
The driver is 5m away, a 10m walk, as of 2d ago. ⇒
    The driver is five minutes away, a ten minute walk, as of two days ago.
They sold 4m phones with 2m cables. ⇒ They sold four million phones with two meter cables.
max 3 g/24h, INR 2.5, INR 250 ⇒
    max three grams per twenty-four hours, INR two point five, two hundred fifty rupees
${HOME}, python3.12, ^1.2.3, fe80::1, ^C ⇒
    dollar home, python three point twelve, caret one point two point three, F.E eight zero,
    colon, colon, one, Control C
ETA 1745Z ⇒ ETA seventeen forty-five Zulu
She is in the OR. ⇒ She is in the O.R.
Send it c/o John at the hospital. ⇒ Send it care of John at the hospital.
Get an RT-PCR test before the flight. ⇒ Get an RT-PCR test before the flight.
Growth was (5%) in 2023Q4, in Room 1Q. ⇒
    Growth was negative five percent in fourth quarter of twenty twenty-three, in Room one Q.
WE PAID US$5 FOR IT ⇒ WE PAID five U.S dollars FOR IT
On mar 5 it flowed at 9 m³/s. ⇒ On March fifth it flowed at nine cubic meters per second.
"""


def spoken(text):
    return "".join(span.spoken for span in to_spans(text, 0, len(text), "en-US"))


@pytest.mark.parametrize("row", READINGS.strip().replace("\n    ", " ").splitlines())
def test_codes_and_shorthand_are_read_as_their_users_say_them(row):
    text, reading = row.split(" ⇒ ")
    assert spoken(text) == reading


@pytest.mark.parametrize(
    "text",
    [
        "Order 500 units on order 4821.",
        "About 1200 people came in the 1980s.",
        "Take 250 mg/5 mL for 2-3 wks, approx. 3/4 tsp.",
        "Due Tue., Sept. 9 at 9:05am, at 305 W. 48th St., Apt. 5C",
        "Wait 30s or 1h 25m for a 12m wall.",
        "It is 950 sq. ft. and $10/user/mo.",
    ],
)
def test_text_in_capitals_gets_the_same_words(text):
    assert spoken(text.upper()).lower() == spoken(text).lower()


@pytest.mark.parametrize(
    "unit", ["a1", "A-", "aB", "a(", "a_", "a:", "LAX-", "LAX ", "⌘", "ctrl+", "1,", "IS A ", "PO "]
)
def test_long_runs_are_read_quickly(unit):
    in_linear_time(lambda chars: spoken("password " + unit * (chars // len(unit))), 2000)


FRAGMENTS = st.sampled_from(
    [
        *"019 .,:/-_()[]'=+*#$€₺⌘²٣aAQHxm",
        *("24", "404", "password ", "code ", "q6h", "PO", " mg ", "LAX", "EUR", "FY", "Ctrl+"),
        *("jan", "THE ", "getId", "://", "a.com", " flight ", "exp ", " -v", ".000", " net was "),
    ]
)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.lists(FRAGMENTS, max_size=12).map("".join))
def test_any_mixture_is_covered_once_and_leaves_no_digit(text):
    spans = to_spans(text, 0, len(text), "en-US")
    assert "".join(text[span.start : span.end] for span in spans) == text
    assert not any(character.isdecimal() for span in spans for character in span.spoken)
