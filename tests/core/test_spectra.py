import numpy as np
import pandas as pd
import pytest

import nirx


def test_values_are_not_copied():
    values = np.ones((3, 4))
    assert np.shares_memory(nirx.spectra(values, wavenumber=[4, 3, 2, 1]).values, values)


def test_labelled_values_go_to_their_own_samples():
    fat = pd.Series([3, 1, 2], ["c", "a", "b"])
    assert nirx.spectra(np.ones((3, 2)), sample=["a", "b", "c"], fat=fat).fat.values.tolist() == [1, 2, 3]
    table = pd.DataFrame({"id": [1, 2, 0], "fat": [10, 20, 0]}).iloc[[0, 2, 1]]
    assert nirx.spectra(np.ones((3, 2)), sample=table.id, fat=table.fat).fat.values.tolist() == [10, 0, 20]


def test_shapes_decide_the_dimensions():
    dims = [nirx.spectra(np.ones(shape), wavelength=[1, 2]).dims for shape in (2, (3, 2), (4, 3, 2))]
    assert dims == [("wavelength",), ("sample", "wavelength"), ("y", "x", "wavelength")]


def test_repeated_ids_never_collide_with_others():
    da = nirx.spectra(np.ones((3, 2)), sample=["a", "a", "a#1"])
    assert len(set(da["sample"].values)) == 3 and da.specimen.values.tolist() == ["a", "a", "a#1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"wavelength": [1, 2, 3]}, r"values\.T"),
        ({"wavelength": [1, 1]}, "more than once"),
        ({"wavelength": [1, 2], "wavenumber": [1, 2]}, "one axis"),
        ({"fat": [1, 2]}, "2 values for 3 spectra"),
        ({"signal": "light"}, "absorbance"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(nirx.NirxError, match=message):
        nirx.spectra(np.ones((3, 2)), **arguments)


def test_users_text_stays_text_in_summaries(mixtures):
    da = mixtures()
    da = da.assign_coords({"<b>": ("sample", np.where(da.kind == "rich", "<script>", "x"))})
    model = da.nir.plsda("<b>")
    for html in (model._repr_html_(), model.cv._repr_html_()):
        assert "&lt;script&gt;" in html and "<script>" not in html and "<b>" not in html
