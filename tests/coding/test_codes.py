from itertools import combinations

import numpy as np
import pytest

from classwright.coding.codes import confidence, make_code, softmax
from classwright.errors import InputError

CODINGS = ["onehot", "binary", "hamming", "ecoc", "pairs", "ovo"]


def distance(code):
    return min(np.sum(first != second) for first, second in combinations(code.matrix, 2))


def test_the_largest_output_wins_by_its_lead_over_the_runner_up():
    outputs = np.array([[0.2, 0.6, 0.4]])
    assert make_code("onehot", 3).decide(outputs).tolist() == [1]
    assert confidence(outputs) == pytest.approx([0.2])
    assert confidence(outputs, decided=np.array([0])) == pytest.approx([-0.4])


def test_eight_classes_take_three_bits():
    code = make_code("binary", 8)
    assert code.outputs == 3
    assert (code.matrix[3] > 0).tolist() == [False, True, True]


def test_four_classes_take_six_pair_outputs_of_which_three_are_on():
    code = make_code("pairs", 4)
    assert code.outputs == 6
    assert (code.matrix > 0).sum(axis=1).tolist() == [3] * 4


@pytest.mark.parametrize("coding", CODINGS)
def test_two_classes_take_one_output_that_is_the_second_class_probability(coding):
    code = make_code(coding, 2)
    assert softmax(code.scores(np.array([[np.log(3)]]))) == pytest.approx(np.array([[0.25, 0.75]]))


def test_hamming_corrects_every_single_wrong_output():
    for classes in range(3, 65):
        code = make_code("hamming", classes)
        for wrong in range(code.outputs):
            words = code.matrix.copy()
            words[:, wrong] *= -1
            assert code.decide((words + 1) / 2).tolist() == list(range(classes))
            assert code.scores(words * 3.0).argmax(axis=1).tolist() == list(range(classes))


def test_ecoc_words_differ_in_half_the_order_of_their_matrix():
    for classes in range(3, 65):
        assert distance(make_code("ecoc", classes)) == max(8, 2 ** int(np.ceil(np.log2(classes)))) // 2


@pytest.mark.parametrize("classes", [3, 5, 12])
def test_consistent_one_against_one_outputs_decode_to_their_probabilities(classes):
    p = np.random.default_rng(classes).dirichlet(np.ones(classes), 20)
    outputs = np.stack([p[:, i] / (p[:, i] + p[:, j]) for i, j in combinations(range(classes), 2)], axis=1)
    code = make_code("ovo", classes)
    assert softmax(code.scores(np.log(outputs / (1 - outputs)))) == pytest.approx(p)
    assert code.decide(outputs).tolist() == p.argmax(axis=1).tolist()


@pytest.mark.parametrize("coding", CODINGS)
def test_a_code_word_decodes_to_its_class_even_when_extreme(coding):
    code = make_code(coding, 7)
    logits = code.matrix * np.float32(1e4)
    assert softmax(code.scores(logits)) == pytest.approx(np.eye(7), abs=1e-6)
    assert code.decide(code.activate(logits)).tolist() == list(range(7))


def test_pair_codings_refuse_too_many_classes():
    with pytest.raises(InputError, match=r"499,500 outputs.*onehot"):
        make_code("ovo", 1000)
