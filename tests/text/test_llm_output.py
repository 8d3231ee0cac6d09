"""What chat models write besides plain sentences. The right readings are model-labelled."""

import pytest

from serve_app.text.markup import Markup
from serve_app.text.normalise import to_spans
from serve_app.text.options import TextOptions
from serve_app.text.parsed import PLACEHOLDER
from tests.text.test_markup import parsed_of, plain


def said(text, language="en-US", **off):
    parsed = parsed_of(text, **off)
    spans = to_spans(parsed.plain, 0, len(parsed.plain), language, parsed.fixed)
    return " ".join("".join(span.spoken for span in spans).split())


def held_back(text):
    markup = Markup(TextOptions(), longest_pause_s=60)
    markup.read(text, is_whole=False)
    return text[markup.position :]


@pytest.mark.parametrize(
    "text",
    [
        "<think>The user wants a refund.</think>Sure. Done.",
        "<thinking>\nHm.\n</think>\n\nSure. Done.<|im_end|>",
        'Sure.<tool_call>{"name": "refund"}</tool_call>Done.',
        'Sure.<function_calls><invoke name="a">1</invoke></function_calls> Done.',
        'Sure. [TOOL_CALLS][{"name": "a]", "arguments": {"b": "\\"}"}}] Done.',
        '<details type="reasoning" done="true"><summary>Thought</summary>Hm.</details>Sure. Done.',
        "[THINK]Hm.[/THINK]Sure. ◁think▷Hm.◁/think▷Done.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>"
        "Sure. Done.<|return|>",
        "Sure.<|start|>assistant<|channel|>commentary to=functions.a<|message|>{}<|call|>"
        "<|start|>functions.a to=assistant<|channel|>commentary<|message|>{}<|end|>Done.",
        "<｜Assistant｜>Sure.<｜tool▁calls▁begin｜>a<｜tool▁calls▁end｜>Done.<｜end▁of▁sentence｜>",
        "<|start_header_id|>assistant<|end_header_id|>\n\nSure.<|eot_id|>Done.",
        "<start_of_turn>model\nSure.<end_of_turn><|im_start|>assistant\nDone.",
        "</think><answer>Sure. Done.</answer>",
        "<s>Sure. Done.</s>",
        "Sure. Done.<think>This is never closed.",
    ],
)
def test_only_the_answer_is_spoken(text):
    assert plain(text) == "Sure. Done."


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("The policy【4:0†source】 allows it [1][2].", "The policy allows it."),
        (
            "It grew in 2020[1][2], fell [1, 3] and rose [1-3] again.",
            "It grew in 2020, fell and rose again.",
        ),
        ("It is open [doc1]. It is free[citation:3] [1], [2].", "It is open. It is free."),
        ("It is open.\ue200cite\ue202turn0search0\ue201 Go.", "It is open. Go."),
        ('See \ue200entity\ue202["city","Paris",0]\ue201 soon.', "See Paris soon."),
        ("It is open ([a.com](https://a.com/b)) today [1](https://a.com).", "It is open today."),
        ("It is open. :contentReference[oaicite:0]{index=0} Go.", "It is open. Go."),
        ("可以退货[1][2]。", "可以退货。"),
        ("*sighs* Well, [laughs] fine.", "Well, fine."),
        ("(chuckles softly) Okay, *clears throat*, go on [long pause].", "Okay, go on."),
        ("*adjusts glasses* Now (smiles and waves hello) then.", "Now then."),
        ("好的（笑）我来了（叹了口气）。", "好的我来了。"),
        ("Vale (risas), *suspira* sí. (rires) Oui. (हँसते हुए) हाँ", "Vale, sí. Oui. हाँ"),
        ("The price is ~~$50~~ $35.", "The price is $35."),
        ("<s>$9</s> $8, or <del>$3</del> <strike>$2</strike> $1.", "$8, or $1."),
        ("Hi~~ there~~ and ~~never closed", "Hi there and never closed"),
        ("好的~~马上来~~", "好的马上来"),
        ("<speak><s>One</s><s>Two</s></speak>", "One Two"),
        (
            "recon-\nsider, re\xadcon\xad\nsider, recon\ufffesider",
            "reconsider, reconsider, reconsider",
        ),
        (
            "well-\nknown, pre-\nand post-\nKant, state-of-\nart",
            "well-known, pre- and post-Kant, state-of-art",
        ),
        (
            "I *really* do. She *smiles* a lot. *Looks good* to me.",
            "I really do. She smiles a lot. Looks good to me.",
        ),
        ("✅ Booked! Thanks ❤️ ⭐ New\n❌ No pets", "Booked! Thanks New No pets"),
        ("John *thinks* so. Stop *laughing* now.", "John thinks so. Stop laughing now."),
        ("**Note: ** terms* apply", "Note: terms apply"),
    ],
)
def test_what_is_not_for_the_listener_goes(text, left):
    assert plain(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Models write a <think> tag first.",
        "Use xs[1], matrix[1][2] or the interval [1, 3] in [2020].",
        "Press [1] for sales. Options: [1] Sales, [2] Support.",
        "Symptoms (coughing, sneezing) pass (see above). （笑话）",
        "Pay $5 and $7, $5-$7, US$5, $5/mo or $50/yr, ($5)($6), $5 + $3 = $8.",
        "Set $HOME and $PATH, buy $AAPL, $TSLA/$MSFT. Rated $$ or $$$. $ 5 o $ 7, 5 $ et 7 $.",
        "价格从$5到$7。",
        r"Open C:\to\pi now.",
        "Press 1, or * to go back, or *123#. 2 ** 3, *.txt, SELECT * and COUNT(*).",
        "Define __init__ and press ⌘⌥⇧K.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    ("language", "text", "spoken"),
    [
        ("en", "Solve $x + 3 = 5$ first.", "Solve X plus three equals five first."),
        ("en", r"So $2x = 4$, \(y\) and $5$.", "So two X equals four, Y and five."),
        ("en", "$$\nx^2.\n$$ Or \\[ 2^{10} \\]", "X squared. Or two to the power of ten"),
        ("en", r"It is \boxed{42}, the $n$th.", "It is forty-two, the nth."),
        ("en", "\\begin{align}x &= 1 \\\\ y &= 2\\end{align}", "X equals one, Y equals two"),
        ("zh", "已知$a=3$，求$b$。", "已知A等于三，求 B。"),
        ("en", "| Pool | ✅ |\n| Pets | ❌ |", "Pool , yes Pets , no"),
        ("en", "Wi-Fi ✓, pets ✗. Booked: ✔️", "Wi-Fi yes, pets no. Booked: yes"),
        ("fr", "Piscine : ✅", "Piscine : oui"),
        (
            "en",
            "⭐⭐⭐⭐, ★★★☆☆ or 4.5⭐",
            "four stars, three out of five stars or four point five stars",
        ),
        ("es", "⭐⭐⭐⭐", "cuatro estrellas"),
        ("en", "I ❤️ that. Press 1️⃣ or *️⃣.", "I love that. Press one or star."),
        (
            "en",
            "Run `git rebase -i`, then `x != 0`.",
            "Run git rebase dash I, then X not equal to zero.",
        ),
        ("en", "Pay `$5.00` in `2019`.", "Pay five dollars in twenty nineteen."),
        ("en", "Type `<think>` and go.", "Type think and go."),
        (
            "en",
            "Run:\n```py\nreturn x ** 2\n}\n```\n**Done**",
            "Run: return X to the power of two Done",
        ),
        ("es", "Usa `x != 0`.", "Usa X distinto de cero."),
        ("en", "It is <spell>BCD</spell>.", "It is B.C.D."),
    ],
)
def test_formulas_symbols_and_code_are_put_in_words(language, text, spoken):
    assert said(text, language) == spoken


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Run:\n```py\nx = 1\n\nIt is a sentence.\ny = 2\n```\nDone.", "Run: Done."),
        ("- Run:\n  ```sh\n  ls\n  ```\n- Done.", "Run: Done."),
        ("Run: <pre><code>x = 1</code></pre> Done.", "Run: Done."),
        ("Run:\n```py\nx = 1\n\nThis was never closed.", "Run: This was never closed."),
    ],
)
def test_code_blocks_can_be_skipped(text, left):
    assert plain(text, code_blocks=False) == left


@pytest.mark.parametrize(
    ("text", "pinyin"),
    [
        ('<phoneme alphabet="cmu-arpabet" ph="T AH0 M EY1 T OW2">tomato</phoneme>', None),
        ("[tomato](/T AH0 M EY1 T OW2/)", None),
        ('<phoneme alphabet="x-amazon-pinyin" ph="chong2 qing4">重庆</phoneme>', "chong2 qing4"),
        ("[重庆](/chong2 qing4/)", "chong2 qing4"),
        ("[行](/hang2/)", "hang2"),
    ],
)
def test_a_pronunciation_may_be_in_arpabet_or_pinyin(text, pinyin):
    (fixed,) = parsed_of(text).fixed
    assert fixed.pronunciation.pinyin == pinyin
    assert not any(map(str.isdigit, fixed.pronunciation.phonemes))


def test_a_path_with_a_digit_is_still_a_link():
    assert plain("[docs](/v2/) [文档](/page2/)") == "docs 文档"


@pytest.mark.parametrize(
    ("option", "text", "left"),
    [
        ("reasoning", "<think>a</think>", None),
        ("special_tokens", "a<|im_end|>", None),
        ("citations", "It is open [1].", None),
        ("stage_directions", "[laughs] a", None),
        ("latex", r"$x$ \pi", None),
        ("hyphenation", "recon-\nsider", "recon- sider"),
        ("strikethrough", "~~a~~ <del>b</del>", "a b"),
        ("code", "`a != b`", "a != b"),
        ("symbols", "I ❤️ it", "I it"),
        ("markdown", "*sighs* ~~a~~ `a != b` [1](b)", None),
        ("html", '<del>a</del> <code>a != b</code> <details type="reasoning">', None),
        ("emoji", "I ❤️ it: ✅ ⭐⭐", None),
    ],
)
def test_each_kind_has_a_switch(option, text, left):
    assert plain(text) != plain(text, **{option: False}) == (left or text)


@pytest.mark.parametrize(
    "text",
    [
        "It is $5",
        "It is $45.",
        "It is $1,204.07, or ",
        "It is $5-7k ",
        "It is $5 each",
        "It is $5/month.",
        "It is $5! Would",
        "Buy $AAPL.",
        "Buy $AAPL today",
        "It is (about ",
        "It is *very good",
        "Here they are:",
        "A stray `tick. Then",
        r"A stray \(mark with many more words",
        "<think>Still thinking",
    ],
)
def test_ordinary_text_is_not_held_back(text):
    assert held_back(text) == ""


def test_a_long_formula_is_in_short_parts_that_point_at_what_was_written():
    text = f"So ${' + '.join(f'x_{{{index}}}' for index in range(80))}$ and `{'a.b ' * 70}c`."
    parsed = parsed_of(text)
    assert max(map(len, parsed.plain.split())) <= 101
    for fixed in parsed.fixed:
        assert set(parsed.plain[fixed.start : fixed.end]) == {PLACEHOLDER}
        assert text[slice(*parsed.written(fixed.start, fixed.end))] == fixed.pronunciation.text


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        (
            "Tap the ⚙️ icon, then the 🔍 button.",
            "Tap the gear icon, then the magnifying glass button.",
        ),
        ("Tap the ❤️ beside it.", "Tap the heart beside it."),
        ("Reply with 👍 to confirm.", "Reply with thumbs up to confirm."),
        ("Enjoy the 🎉 party :tada: at a:b:c", "Enjoy the party at a:b:c"),
        ("Fields marked (*) cost $9/nt.", "Fields marked (star) cost nine dollars per night."),
    ],
)
def test_an_emoji_is_named_where_the_sentence_needs_it(text, spoken):
    assert said(text) == spoken
    assert parsed_of(text, 1).plain == parsed_of(text).plain


def test_a_telephones_star_is_no_emphasis_in_other_languages():
    assert said("Marque *611 ya.", "es") == "Marque asterisco seis uno uno ya."
