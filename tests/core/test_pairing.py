"""Labelled values meet the right spectra, or are refused."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nirx
from nirx import NirxError, NirxWarning
from nirx.models.model import inside

AMBIGUOUS = r"not clear which value.*\.values.*set_index"


@pytest.fixture(scope="module")
def frame(meat):
    """Tecator as pandas reads it: row numbers from 0, and the ids 1, 2, 3... in a column."""
    table = pd.DataFrame(meat.values, columns=meat.wavelength.values)
    return table.assign(
        id=meat["sample"].values.astype(int), fat=meat.fat.values, protein=meat.protein.values
    )


def fat_of(spectra, given):
    return spectra.nir.pls(given, 2, cv=None).calibration.predictions["reference"].values


def test_row_numbers_need_the_first_order_on_both_sides(meat, frame):
    np.testing.assert_array_equal(fat_of(meat, frame.fat), meat.fat)
    np.testing.assert_array_equal(fat_of(meat[:172].nir.snv(), frame.fat[:172]), meat.fat[:172])
    shuffled = frame.sample(frac=1, random_state=0)
    for spectra, values in (
        (meat.sortby("protein"), frame.fat),
        (meat.sortby("sample"), frame.fat),  # as text: 1, 10, 100...
        (meat.nir.snv()[::-1], frame.fat),
        (meat[:172], frame[:172].sort_values("protein").fat),
        (nirx.spectra(shuffled.iloc[:, :100].values), shuffled.fat),
    ):
        for use in (
            lambda: spectra.nir.pls(values),  # noqa: B023
            lambda: spectra.nir.exclude(values > 40),  # noqa: B023
            lambda: spectra.nir.split("spxy", target=values),  # noqa: B023
            lambda: spectra.nir.plot(color=values),  # noqa: B023
            lambda: meat.nir.pls("fat").evaluate(spectra, target=values.to_frame()),  # noqa: B023
        ):
            with pytest.raises(NirxError, match=AMBIGUOUS):
                use()


def test_ids_that_were_never_sorted_keep_their_first_order():
    spectra = nirx.spectra(np.random.default_rng(0).random((4, 5)), sample=list("dbca"))
    values = pd.Series([1.5, 2.5, 3.5, 4.5])
    np.testing.assert_array_equal(fat_of(spectra, values), values)
    with pytest.raises(NirxError, match=AMBIGUOUS):
        spectra.sortby("sample").nir.pls(values)


@pytest.mark.parametrize(
    "labelled",
    [
        lambda table: table.set_index(table.id.astype(str).rename(None)).fat,
        lambda table: table.set_index(table.id.rename("sample")).fat,
        lambda table: table.set_index(table.id.rename("specimen")).fat,
        lambda table: table.set_index([table.protein, table.id.rename("sample")]).fat,
        lambda table: table.set_index(table.id.astype(str).astype("category")).fat,
    ],
)
def test_ids_are_matched(meat, frame, labelled):
    spectra, values = meat.sortby("moisture")[:150], labelled(frame.sort_values("protein"))
    np.testing.assert_array_equal(fat_of(spectra, values), spectra.fat)
    assert spectra.nir.exclude(values > 40).fat.max() <= 40


def test_a_value_for_each_specimen_serves_all_its_scans(mixtures):
    scans = mixtures(10, replicates=3)[::-1]
    by_scan = pd.Series(scans.amount.values, scans.specimen.values).sort_index()
    for values in (by_scan, by_scan.groupby(level=0).first(), scans.amount.groupby("specimen").mean()):
        np.testing.assert_allclose(fat_of(scans, values), scans.amount)


def test_a_dataframe_keeps_its_ids_axis_and_specimens(mixtures):
    scans = mixtures(20, replicates=2)[::-1, ::-1]
    for table in (scans.to_pandas(), scans.T.to_pandas(), scans.to_pandas().rename(columns="{:g} nm".format)):
        back = nirx.spectra(table)
        xr.testing.assert_equal(back.reset_coords(drop=True), scans.reset_coords(drop=True))
        np.testing.assert_array_equal(back.specimen, scans.specimen)
    assert xr.DataArray(scans.to_pandas()).nir.pls(scans.amount).cv.n_specimens == 20


def test_other_columns_are_metadata_and_series_follow_the_index(meat, frame):
    shuffled = frame.sample(frac=1, random_state=0)
    spectra = nirx.spectra(shuffled, wavelength=meat.wavelength.values[::-1], again=frame.fat)
    xr.testing.assert_equal(spectra.wavelength.variable, meat.wavelength.variable)
    np.testing.assert_array_equal(spectra.again, spectra.fat)
    np.testing.assert_array_equal(fat_of(spectra, shuffled.fat), shuffled.fat)
    numbered = nirx.spectra(meat.values, sample=frame.id.values, fat=frame.fat)  # ids from 1, rows from 0
    np.testing.assert_array_equal(numbered.fat, meat.fat)


def test_numbered_specimens_are_not_merged():
    table = pd.DataFrame(np.random.default_rng(0).random((30, 5)), [f"wheat#{n}" for n in range(30)])
    with pytest.warns(NirxWarning, match="specimen="):
        assert inside(nirx.spectra(table).nir.pca()).training.samples.n_specimens == 30


def test_a_new_array_of_reordered_rows_is_not_in_its_first_order(meat, frame, tmp_path):
    meat.sortby("protein").nir.write(tmp_path / "sorted.csv")
    named = meat.assign_coords(sample=[f"{7 * row % 215}x" for row in range(215)])
    for spectra in (
        nirx.concat(meat.nir.split()),
        nirx.concat(nirx.spectra(named).nir.split()),
        nirx.spectra(frame.sample(frac=1, random_state=0)),
        nirx.read(tmp_path / "sorted.csv"),
    ):
        with pytest.raises(NirxError, match=AMBIGUOUS):
            spectra.nir.pls(frame.fat)
    assert float(nirx.concat([meat[:50], meat[50:]]).nir.pls(frame.fat).cv) == float(meat.nir.pls("fat").cv)


def test_row_numbers_are_never_taken_for_ids(meat, frame):
    by_id = frame.rename(columns={"id": "sample"}).set_index("sample").fat
    for call in (
        lambda: nirx.spectra(meat.values)[1:].nir.pls(by_id),
        lambda: meat[:172].nir.pls(xr.DataArray(frame.fat, dims="sample")),
        lambda: meat.nir.exclude(frame.index[frame.fat > 40]),
    ):
        with pytest.raises(NirxError, match="row"):
            call()


@pytest.mark.parametrize("kind", [int, float, str])
def test_a_column_of_ids_pairs_a_table(meat, frame, kind):
    table = frame.sample(frac=1, random_state=0).reset_index()
    table = table[["fat"]].assign(sample=table["id"].astype(kind))
    assert float(meat.nir.pls(table).cv) == float(meat.nir.pls("fat").cv)


def test_rows_of_one_id_that_disagree_are_paired_only_in_their_own_order(mixtures):
    scans = mixtures(10, replicates=2)
    first = pd.Series(np.tile([True, False], 10), scans.specimen.values)
    assert all(label.endswith("#2") for label in scans[::-1].nir.exclude(first).sample.values)
    with pytest.raises(NirxError, match="not once each"):
        scans.nir.exclude(first.sample(frac=1, random_state=0))


def test_several_targets_are_matched_by_name(meat):
    model, test = meat[:150].nir.pls(["fat", "protein"]), meat[180:200]
    table = test.protein.to_pandas().to_frame("protein").assign(fat=test.fat.values)
    with pytest.warns(NirxWarning, match="learned from"):  # Tecator repeats some spectra
        expected = model.evaluate(test).rmsep
        for target in (["protein", "fat"], table):
            xr.testing.assert_equal(model.evaluate(test, target=target).rmsep, expected)
    for target in ("protein", ["protein", "moisture"]):
        with pytest.raises(NirxError, match="a column for each"):
            model.adjust(test, target=target)


def test_missing_ids_still_get_unique_labels():
    assert nirx.spectra(np.eye(3), sample=[1, np.nan, np.nan]).indexes["sample"].is_unique
