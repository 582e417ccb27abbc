import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import classwright as cw
from classwright.model import file
from tests.models import SMALL, fit, make_orders, orders_model, probabilities

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("file") / "orders.model"
    orders_model().save(path)
    return path


def test_a_file_of_format_1_still_gives_its_probabilities():
    expected = pl.read_ndjson(SAVED / "format_1.jsonl")
    predictions = cw.load(SAVED / "format_1.model").predict(expected)
    np.testing.assert_allclose(probabilities(predictions), probabilities(expected), atol=1e-5)
    assert predictions["prediction"].equals(expected["prediction"])


def test_a_loaded_or_pickled_model_predicts_the_same_and_saves_the_same_bytes(path, tmp_path):
    table = make_orders(50, seed=1)
    for copy in [cw.load(path), pickle.loads(pickle.dumps(orders_model()))]:
        assert copy.predict(table, reasons=2).equals(orders_model().predict(table, reasons=2))
        copy.save(tmp_path / "again.model")
        assert (tmp_path / "again.model").read_bytes() == path.read_bytes()


def test_any_number_of_jobs_gives_the_same_file(path, tmp_path):
    fit(make_orders(400), jobs=1, **SMALL).save(tmp_path / "one.model")
    assert (tmp_path / "one.model").read_bytes() == path.read_bytes()


def test_the_file_holds_no_id_and_no_path(path):
    assert b"A0-0000" not in path.read_bytes()
    assert path.parent.name.encode() not in path.read_bytes()


@pytest.mark.parametrize("labels", [[False, True], [-1, 1], [0.5, 2.0], ["1", "2"]])
def test_labels_keep_their_type(tmp_path, labels):
    table = make_orders(400).with_columns(risk=pl.Series(labels).gather([0, 1] * 200))
    fit(table, **SMALL).save(tmp_path / "typed.model")
    model = cw.load(tmp_path / "typed.model")
    assert [(label, type(label)) for label in model.classes] == [(label, type(label)) for label in labels]
    assert model.predict(table)["prediction"].dtype == table["risk"].dtype


@settings(derandomize=True, max_examples=150, deadline=None)
@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_a_cut_or_a_flipped_bit_is_refused(path, place, bit, cut):
    data = bytearray(path.read_bytes())
    at = int(place**3 * len(data))  # mostly in the header, which is a small part of the file
    data[at] ^= 1 << bit
    broken = path.with_name("broken.model")
    broken.write_bytes(data[:at] if cut else data)
    with pytest.raises(cw.InputError, match=r"cut short or altered|newer"):
        cw.load(broken)


def test_a_newer_format_names_the_version_that_it_needs(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(file, "FORMAT", 2)
        future.setattr(file, "__version__", "3.1.0")
        orders_model().save(tmp_path / "new.model")
    with pytest.raises(cw.InputError, match=r"format 2.*Classwright 3\.1\.0 or newer"):
        cw.load(tmp_path / "new.model")


def test_other_files_are_refused(tmp_path):
    safetensors.numpy.save_file({"weights": np.ones(2)}, tmp_path / "foreign.model")
    (tmp_path / "pickled.model").write_bytes(pickle.dumps(orders_model()))
    for name in ["foreign.model", "pickled.model"]:
        with pytest.raises(cw.InputError, match="not a Classwright model"):
            cw.load(tmp_path / name)
    for name in ["absent.model", "."]:
        with pytest.raises(cw.InputError, match="Cannot read the model"):
            cw.load(tmp_path / name)
