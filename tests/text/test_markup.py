import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text.markup import Markup
from serve_app.text.options import TextOptions
from serve_app.text.parsed import MarkupError
from tests.support.growth import in_linear_time


def parsed_of(text, size=None, **off):
    markup = Markup(TextOptions(**off), longest_pause_s=60)
    for end in range(size, len(text), size) if size else ():
        markup.read(text[:end], is_whole=False)
    markup.read(text, is_whole=True)
    return markup.parsed


def plain(text, **off):
    return " ".join(parsed_of(text, **off).plain.split())


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("I *can't* stay, __not__ **at** _all_.", "I can't stay, not at all."),
        ("Run `make test` ~~now~~.", "Run make test."),
        ("See [the **docs**](https://example.org/a_(b) 'T').", "See the docs."),
        ("[^1]: About nine[^2]: yes", "About nine: yes"),
        ("![A map](map.png)[^1] and [help](/docs/help/)", "A map and help"),
        ("> # Title\n> - [x] one\n\n---\n```python\nprint\n```", "Title one print"),
        ("| A | B |\n|:--|--:|\n| 1 | 2 |\n", "A , B 1 , 2"),
        (r"2 * 3, a*b, snake_case, ****1234, \*", "2 * 3, a*b, snake_case, ****1234, *"),
        ("-7 degrees, #1, [sic], a | b", "-7 degrees, #1, [sic], a | b"),
        ("Shipped 🚀 at last 🎉👩🏽‍💻🇫🇷❤️ 1️⃣", "Shipped at last 1"),
        ('<P class="a">R&amp;D<br/>is <b>on</b>&nbsp;&#33;</P>', "R&D is on !"),
        ("a<!-- <b>no</b> -->b<script>if (a<b) go()</script>c", "abc"),
        ("<your name> if a<b and c>d; AT&T;", "<your name> if a<b and c>d; AT&T;"),
        ("&lt;break/&gt; &amp;amp;", "<break/> &amp;"),
        ("\x1b[1;32mPassed\x1b[0m", "Passed"),
        ('<?xml version="1.0"?><speak>H<sub>2</sub>O <sub alias="A &amp; B">AB</sub>', "H2O A & B"),
    ],
)
def test_marks_go_and_words_stay(text, left):
    assert plain(text) == left


@pytest.mark.parametrize(
    ("option", "text"),
    [("markdown", "**a**"), ("html", "<b>a</b>"), ("emoji", "a 🚀"), ("controls", "a [pause:1s]")],
)
def test_each_kind_can_be_switched_off(option, text):
    assert (plain(text), plain(text, **{option: False})) == ("a", text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[pause:soon]", "1.5s or 300ms"),
        ("[pause:61s]", "60 s"),
        ("a [pause:60s]" * 31, "1800 s"),
        ('<break strength="huge"/>', "x-strong"),
        ('<prosody rate="brisk">', "120%"),
        ('<phoneme alphabet="x-sampa" ph="a">a</phoneme>', "ipa"),
        ("<phoneme>a</phoneme>", "needs ph"),
        ('<say-as interpret-as="digits">12', "must be closed"),
        ("<voice>" * 17, "16 deep"),
        ('<!DOCTYPE a [<!ENTITY b "ha">]><speak>&b;</speak>', "Entities"),
    ],
)
def test_a_mistake_in_a_control_is_named(text, cause):
    with pytest.raises(MarkupError, match=cause):
        parsed_of(text)


FRAGMENTS = st.sampled_from(
    [
        *"*_`~[]()<>&;#|-!\\/ \n\r1a好🚀\ufe0f\u200d",
        *("**", "---", "```", "](x)", "](/ə/)", "[pause", ":1s]", "[^1]", "[x]", "&amp;", "- "),
        *("<b>", "</b>", "<br", '<a href="', '">', "<!--", "-->", "<style>", "</style>", "# "),
        *('<sub alias="c">', "</sub>", '<prosody rate="2">', "</prosody>", "<break/>", "<sub>"),
    ]
)
# Fragments are drawn from one family at a time, so that openers often meet their closers.
FAMILIES = [
    ["<think>", "</think>", "<thinking>", "<answer>", "<tool_call>", "the ", "◁think▷", "◁/think▷"],
    ["[THINK]", "[/THINK]", "[TOOL_CALLS]", "[ARGS]", *'{}[]"\\', "<function=f>", "</function>"],
    [
        "<|start|>",
        "assistant",
        "<|channel|>",
        "analysis",
        "final",
        "<|message|>",
        "<|end|>",
        "tool",
    ],
    ["<|channel|>commentary", " to=", "<|im_start|>", "user", "<|channel>thought", "<channel|>"],
    ["<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>", '<details type="reasoning">', "</details>"],
    [
        "[1]",
        "[1",
        ", 3]",
        "[doc1]",
        "【4:0†a】",
        "【1】",
        "(",
        ")",
        "[a.com](http://a)",
        "xs",
        "word",
    ],
    ["\ue200", "cite", "\ue201", ":contentReference", "[oaicite:0]", "{index=0}", "[[1]]", "(x)"],
    [
        *"*_[]()（）笑",
        "sighs",
        "laugh",
        " softly",
        " and ",
        "Laughter",
        "long ",
        "pause",
        "taps",
        "A",
    ],
    [*"$$5x+-^{}k", "$5", "$$", " and ", "th", "\\(", "\\)", "\\[", "\\]", "\\pi", "$x$", "+ 1$"],
    ["\\frac", "{1}", *"{}^_x[]", "\\sqrt", "\\begin{cases}", "\\end{cases}", "\\text{a b}"],
    ["~~", "~", "<del>", "</del>", "<s>", "</s>", "<p>", "<speak>", "$5", "[INST]"],
    [*"✅❌✓⭐★☆½❤|:*#4➕➡\ufe0f\u20e3", "I ", "Wi-Fi", "- ", ", ", "<td>", "</td>"],
    [
        *"`*/)",
        "``",
        "```",
        "```py\n",
        "\n```",
        "~~~\n",
        "x = 1",
        "So it is.",
        "y" * 60,
        "<code>",
        "</code>",
        "<pre>",
        "think\n",
    ],
    [*"*2x/)", "**", " * ", " ** ", "*.", "txt", "args", "__", "init", "f__(", '"'],
    ["recon", "well", "-", "-\n", "\r\n", "\xad", "\ufffe", "sider", "and", "<spell>", "</spell>"],
    ["[重庆]", "(/", "chong2", " qing4", "/)", "T AH0", "[a]"],
]
TEXTS = st.one_of(
    st.lists(FRAGMENTS, max_size=14),
    *(st.lists(st.sampled_from([*family, *" \n.a"]), max_size=10) for family in FAMILIES),
    st.lists(st.sampled_from([part for family in FAMILIES for part in family]), max_size=10),
).map("".join)


@settings(derandomize=True, database=None, max_examples=1200, deadline=None)
@given(TEXTS, st.sampled_from([1, 2, 5]), st.booleans())
def test_how_the_text_is_chopped_never_changes_the_draft(text, size, code_blocks):
    def outcome(size):
        try:
            parsed = parsed_of(text, size, code_blocks=code_blocks)
        except MarkupError as error:
            return str(error)
        places = [parsed.written(i, i + 1) for i in range(len(parsed.plain))]
        assert places == sorted(places)
        return parsed.plain, parsed.marks, parsed.fixed, places

    assert outcome(size) == outcome(None)


@pytest.mark.parametrize(
    "unit", ["[", "[a](", "<", "<a b=", "*", "_", "&", "|", "\n", "-", " ", "🚀"]
)
def test_time_is_linear_on_a_run_of_any_mark(unit):
    in_linear_time(lambda chars: parsed_of(unit * (chars // len(unit))), 16_000)


@pytest.mark.parametrize(
    "unit",
    ["$a", "$5+", "\\(a", "\\frac{", "`a", "```\n", "~~a ", "<del>", "(sighs at ", "[1]", "⭐"],
)
def test_time_is_linear_on_a_run_of_openers(unit):
    in_linear_time(lambda chars: parsed_of(unit * (chars // len(unit))), 8_000)
