import numpy as np
import pytest
from g2pM import G2pM

from engines.kokoro.phonemes.polyphone_model import PolyphoneModel, SparseTable
from engines.kokoro.phonemes.polyphone_network import PolyphoneNetwork, from_cpp
from engines.kokoro.phonemes.segmenter import shared_segmenter
from engines.kokoro.training import polyphones, polyphones_data


def test_the_network_chooses_what_its_package_does():
    text = "然而，他红了20年以后，竟在长沙重新还了银行的钱，为此得了个外号。"
    package, network = G2pM(), PolyphoneNetwork()
    indices = [index for index, one in enumerate(text) if len(package.cedict.get(one, ())) > 1]
    expected = package(text, char_split=True)
    chosen = network(text, indices).argmax(axis=1).tolist()
    assert chosen == [network.outputs[from_cpp(expected[index])] for index in indices]


def test_a_sparse_table_gives_zero_for_keys_that_it_lacks():
    table = SparseTable.of({5: 1.5, 1 << 40: -2.0, 7: 0.001})
    assert table[np.array([0, 5, 7, 1 << 40, 1 << 41])].tolist() == [0, 1.5, 0, -2, 0]


def test_a_fitted_model_knows_its_examples_after_it_is_saved(tmp_path, user_settings):
    # These labels are wrong on purpose, so that only the fitted weights can give them.
    (tmp_path / "lines.txt").write_text("# A comment\n我去银行xing2 这样行hang2吗\n" * 5, "utf-8")
    sentences = list(polyphones_data.everyday(tmp_path / "lines.txt"))
    tables = polyphones.Tables({"行": ["xing2", "hang2"]}, {"吗": 1.0}, SparseTable.of({1: 1.0}))
    segmenter = shared_segmenter(user_settings.cache_dir)
    examples = list(polyphones.examples(sentences, tables, segmenter))
    polyphones.fit(examples, tables).save(tmp_path / "model.npz")
    model = PolyphoneModel.load(tmp_path / "model.npz")
    assert list(model([one.features for one in examples])) == ["xing2", "hang2"] * 5


@pytest.fixture(scope="module")
def candidates():
    return PolyphoneModel.load().candidates


def test_the_shipped_model_has_every_reading_of_the_everyday_sentences(candidates):
    for sentence in polyphones_data.everyday():
        for index, label in sentence.labels.items():
            character = sentence.text[index]
            assert label in candidates.get(character, [polyphones_data.usual_reading(character)])


def test_the_shipped_model_was_fitted_with_the_same_usual_readings(candidates):
    usual = {character: polyphones_data.usual_reading(character) for character in candidates}
    assert {character: readings[0] for character, readings in candidates.items()} == usual
