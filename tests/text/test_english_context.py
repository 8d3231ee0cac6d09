"""Tokens whose reading depends on the words or the markup around them."""

import pytest

from tests.support.growth import in_linear_time
from tests.text.test_llm_output import said

# Each text, and words that its reading must contain. The readings are model-labelled.
READINGS = """
Use `Zx9!kP2#` to sign in. ⇒ nine, exclamation mark, K, capital P, two, hash to
The Wi-Fi key is `h7$kq9!z`. ⇒ dollar sign, K.Q nine, exclamation mark
Set the password to `$DB_PASSWORD`. ⇒ dollar D.B password
The login `auth.login()` fails. ⇒ auth dot login
Your password is *not* stored. ⇒ is not stored
It is error 0x800F081F. ⇒ zero X eight zero zero F zero eight one F
The code I just sent is 731-904. ⇒ seven three one, nine zero four
The code I sent last week is 2000 lines. ⇒ two thousand lines
The PIN for your new card will be 4417. ⇒ four four one seven
Your policy number with us is 204-118. ⇒ two zero four, one one eight
The zip code population was 4500. ⇒ four thousand five hundred
The group is 7ML. ⇒ seven M.L
Enter #4071* and wait. ⇒ pound four zero seven one star
You ranked *#1* in sales. ⇒ number one in sales
Dial *67 first to hide your number, or 611. ⇒ or six one one
Dial 0 for us, or *611 for help. ⇒ star six one one
Squawk 7600. ⇒ seven six zero zero
Expect runway 27L, heading 270. ⇒ two seven left, heading two seven zero
We are heading 200 miles north. ⇒ two hundred miles
The 2019 Ram 1500 takes oil. ⇒ Ram fifteen hundred
I gave the Red Cross 250 blankets. ⇒ two hundred fifty
Revenue ↑ 6%, margin ▼ 2%, churn ⬇️ 1%. ⇒ up six percent, margin down two percent, churn down one
Press ↑ to go back. ⇒ up arrow
> [!WARNING] It is hot. ⇒ Warning: It
The value in data[1] is null. ⇒ data at index one
Sales rose in the data[2]. ⇒ the data.
we moved it to sat, mar 21 at 3pm. ⇒ Saturday, March twenty-first
The cat sat down, and we march 5 miles. ⇒ sat down, and we march five miles
Your pressure is low, so stay on 1/2 a tablet. ⇒ half a tablet
On 3/15 a storm hit. ⇒ March fifteenth
The timer is 20s. ⇒ twenty seconds
Enjoy the rest of your 30s. ⇒ thirties
The boss has 1.5m health. ⇒ million health
Dilute the bleach 1:10 until 1:10. ⇒ one to ten until one ten
It has a 6/12 pitch. ⇒ six twelve pitch
It is a 5/1 adjustable. ⇒ five one adjustable
It is cheaper after 9p. ⇒ nine P.M
We are open 9a-5p. ⇒ nine A.M to five P.M
It takes 1h 05m. ⇒ one hour five minutes
A Cat. 3 storm is moving NW. ⇒ category three storm is moving northwest
Take ii tablets. ⇒ two tablets
It costs 250 kr. ⇒ two hundred fifty kroner
A 14k gold ring has a 1.5 ct diamond. ⇒ karat gold ring has a one point five carat
"""


@pytest.mark.parametrize("row", READINGS.strip().splitlines())
def test_the_context_decides_the_reading(row):
    text, words = row.split(" ⇒ ")
    assert words in said(text)


@pytest.mark.parametrize("mark", ["`", "**"])
@pytest.mark.parametrize("code", ["qT7#mW2!", "Fern_82&oak", "xK9_p2*Lm", "sunny_day22"])
def test_markup_does_not_change_how_a_password_is_spelled(mark, code):
    assert said(f"The password is {mark}{code}{mark} now") == said(f"The password is {code} now")


def test_british_voices_say_hash_and_pence():
    assert said("Press # or dial *21#.", "en-GB") == "Press hash or dial star two one hash."
    assert said("It sells at 9p.", "en-GB") == "It sells at nine pence."


@pytest.mark.parametrize("unit", ["`a1!` ", "Ram 150 ", "code is 12 ", "↑", "a*1", "data[1] "])
def test_long_runs_are_read_quickly(unit):
    in_linear_time(lambda chars: said("password " + unit * (chars // len(unit))), 2400)
