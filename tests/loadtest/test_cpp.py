from loadtest.readings import cpp


def test_a_character_is_judged_by_its_own_syllable(tmp_path):
    rows = {
        "银▁行▁": "hang2",
        "▁女▁儿": "nu:3",
        "这▁儿▁": "r5",
        "▁行▁长": "hang2",
        "没▁有▁": "you3",
    }
    (tmp_path / "test.sent").write_text("\n".join(rows) + "\n", "utf-8")
    (tmp_path / "test.lb").write_text("\n".join(rows.values()) + "\n", "utf-8")
    said = {"银行": "yin2 hang2", "女儿": "nv3 er2", "这儿": "zhe4 er5", "行长": "xing2 zhang3"}

    def preview(text):
        word = {"text": text, "text_start": 0, "text_end": 2, "pinyin": said.get(text)}
        return [{"words": []}, {"words": [word]}]

    assert cpp.score(tmp_path, preview) == (3, 5)
