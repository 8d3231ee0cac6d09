import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text.english.programming import read_code

# The readings are model-labelled.
READINGS = """
git rebase -i HEAD~3 ⇒ git rebase dash I head tilde three
x != 0 && y ⇒ X not equal to zero and Y
xs[i] ** 2 ⇒ X.S at index I to the power of two
getUserById ⇒ get user by I.D
OPENAI_API_KEY ⇒ open A.I A.P.I KEY
foo.bar() ⇒ foo dot bar
a->b ⇒ A. arrow B
ls -la | grep "*.conf" > out ⇒ L.S dash L.A pipe grep star dot conf redirected to out
def f(a, b=-1): return a*b ⇒ def F, A, B equals minus one, return A. times B
List<int[]> ids = []; ⇒ list of int array, IDs equals empty list
SELECT * FROM users ⇒ select star from users
pip install ray==2.10 --no-deps ⇒ pip install ray equals two point ten dash dash no deps
__init__.py ⇒ dunder init dot py
print("Hello, world!") ⇒ print, hello, world
O(n log n) ⇒ O of N log N
; ⇒ semicolon
"""


@pytest.mark.parametrize("row", READINGS.strip().splitlines())
def test_code_is_read_as_a_programmer_would(row):
    code, reading = row.split(" ⇒ ")
    assert read_code(code) == reading


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=30))
def test_no_digit_or_symbol_is_left_in_code(code):
    assert all(sign.isalpha() or sign in " .,'-" for sign in read_code(code))
