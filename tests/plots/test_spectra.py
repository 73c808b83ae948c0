import dask.array
import holoviews as hv
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nirx
from nirx.plots import plot
from nirx.plots.colors import GREY
from nirx.plots.text import INVISIBLE


def bumps(n_spectra, n_channels):
    x, rng = np.linspace(1000, 2500, n_channels), np.random.default_rng(0)
    values = rng.uniform(1, 2, (n_spectra, 1)) * np.exp(-(((x - 1900) / 200) ** 2))
    return nirx.spectra(values + rng.normal(0, 1e-3, values.shape), wavelength=x)


def test_each_spectrum_has_its_own_values_colour_and_name(meat, drawn):
    few = meat[:20]
    shown = drawn(few.T.nir.plot(color="fat"))
    np.testing.assert_array_equal(shown.lines(), few)
    np.testing.assert_array_equal(shown.lines("xs")[0], few.wavelength)
    np.testing.assert_array_equal(shown.column("MultiLine", "color"), few.fat)
    assert shown.hover("MultiLine", "sample") == few["sample"].values.tolist()
    assert shown.labels == ("Wavelength (nm)", "Absorbance")
    mapper = shown.color_bar.color_mapper
    assert (shown.color_bar.title, mapper.low, mapper.high) == ("fat", few.fat.min(), few.fat.max())


def test_classes_get_a_legend_and_missing_ones_are_grey(meat, drawn):
    kinds = np.array(["b", None, "a", "b", ""], dtype=object)
    shown = drawn(meat[:5].nir.plot(color=kinds))
    assert shown.legend == ["missing", "a", "b"]
    np.testing.assert_array_equal(shown.lines(), meat[[1, 4, 2, 0, 3]])
    assert shown.glyphs("MultiLine")[0].glyph.line_color == GREY


def test_a_labelled_colour_is_matched_by_sample_and_nan_is_grey(meat, drawn):
    shown = drawn(meat[:3].nir.plot(color=pd.Series({"3": 30.0, "2": np.nan, "1": 10.0})))
    missing, known = shown.glyphs("MultiLine")
    assert missing.glyph.line_color == GREY
    np.testing.assert_array_equal(missing.data_source.data["ys"], meat[[1]])
    assert list(known.data_source.data["color"]) == [10, 30]


def test_times_get_a_colour_bar(meat, drawn):
    shown = drawn(meat[:20].nir.plot(color=pd.date_range("2024-03-01", periods=20, freq="12h")))
    np.testing.assert_allclose(shown.column("MultiLine", "color"), np.arange(20) / 2)
    assert "days" in shown.color_bar.title


def test_a_lone_channel_is_a_dash(meat, drawn):
    shown = drawn(meat[0, :1].nir.plot())
    assert shown.lines("xs").tolist() == [[849.75, 850.25]]
    assert (shown.lines() == meat.values[0, 0]).all()


def test_many_classes_are_all_drawn_without_a_legend(meat, drawn):
    shown = drawn(meat[:30].nir.plot(color="sample"))
    assert len(shown.lines()) == 30 and not shown.legend


@pytest.mark.parametrize(
    ("axis", "label", "is_reversed"),
    [
        ("wavenumber", "Wavenumber (cm⁻¹)", True),
        ("wavelength", "Wavelength (nm)", False),
        ("channel", "Channel", False),
    ],
)
def test_only_wavenumber_runs_right_to_left(meat, drawn, axis, label, is_reversed):
    shown = drawn(meat[0, ::-1].rename(wavelength=axis).nir.plot())
    assert shown.labels[0] == label
    assert (shown.figure.x_range.start > shown.figure.x_range.end) == is_reversed
    np.testing.assert_array_equal(shown.lines()[0], meat[0])


def test_edited_spectra_and_nan_are_drawn(meat, drawn):
    edited = meat[:3].nir.snv() * 2
    edited[0, 5], edited[1], edited[2, 7] = np.nan, np.nan, np.inf
    np.testing.assert_array_equal(drawn(edited.nir.plot()).lines(), edited.where(np.isfinite(edited)))
    assert np.isnan(drawn((edited * np.nan).nir.plot()).lines()).all()


def test_lines_break_between_bands(meat, drawn):
    x = drawn(meat[0].nir.select_bands((850, 890), (990, 1040)).nir.plot()).lines("xs")[0]
    (gap,) = np.flatnonzero(np.isnan(x))
    assert (x[gap - 1], x[gap + 1]) == (890, 990)


@pytest.mark.parametrize("lazy", [False, True])
def test_thinning_keeps_odd_spectra_and_rare_classes_and_says_so(drawn, lazy):
    spectra = bumps(2000, 60).assign_coords(
        kind=("sample", np.where(np.arange(2000) == 1001, "rare", "usual"))
    )
    spectra[777, 38] -= 0.1  # a dip that stays inside the bundle
    spectra[1234] += 0.02 * np.sin(np.arange(60))
    spectra[1501, 3] = np.nan
    shown = drawn((spectra.chunk(sample=500) if lazy else spectra).nir.plot("kind", max_spectra=40))
    assert shown.title.startswith("40 of 2,000 spectra") and len(shown.lines()) == 40
    for row in (777, 1001, 1234, 1501, int(spectra.max("wavelength").argmax("sample"))):
        assert any(np.array_equal(line, spectra[row], equal_nan=True) for line in shown.lines())


def test_thinned_channels_keep_a_spike_in_its_place(drawn):
    spectra = bumps(40, 20_001)
    spectra[3, 12_345], spectra[4, 20_000] = 9, -9
    shown = drawn(spectra.nir.plot())
    x, y = shown.lines("xs"), shown.lines()
    assert y.shape[1] < 7000
    np.testing.assert_array_equal(y.max(axis=1), spectra.max("wavelength"))
    np.testing.assert_array_equal(y.min(axis=1), spectra.min("wavelength"))
    assert x[3, y[3].argmax()] == spectra.wavelength[12_345]


def test_lazy_spectra_are_never_gathered_whole(monkeypatch):
    sizes, compute = [], dask.array.Array.compute
    monkeypatch.setattr(
        dask.array.Array, "compute", lambda self, **k: sizes.append(self.size) or compute(self, **k)
    )
    spectra = bumps(3000, 100).chunk(sample=500)
    spectra.nir.plot(max_spectra=50)
    assert 0 < sum(sizes) < spectra.size / 5


def test_bands_and_assignments(drawn):
    spectrum = bumps(1, 50)
    shown = drawn(spectrum.nir.plot(bands=[(1500, 1400), (1900, 1950)]))
    assert (shown.column("VStrip", "x0"), shown.column("VStrip", "x1")) == ([1400, 1900], [1500, 1950])
    shown = drawn(spectrum.nir.plot(assignments=True))
    stripes = zip(
        shown.column("VStrip", "x0"), shown.column("VStrip", "x1"), shown.hover("VStrip", "constituents")
    )
    assert (1900, 1980, "water") in stripes
    assert "O-H" in shown.column("Text", "text")


@pytest.mark.parametrize("name", ["fat %", "{x} {", "$$x^2$$", r"\(a\)", "<b>@x</b>", "x", "color"])
def test_users_text_stays_text(meat, drawn, name):
    few = meat[:2].assign_coords({"sample": [name, "b"], name: ("sample", [1.0, 2.0])})
    figure = few.nir.plot(color=name)
    shown = drawn(figure)
    assert shown.title.replace(INVISIBLE, "") == f"2 spectra, by {name}"
    assert not any(opening in f"{shown.title} {shown.color_bar.title}" for opening in ("$$", r"\("))
    assert shown.hover("MultiLine", name) == ["1", "2"]
    assert not any("safe" in field for field in shown.tooltips.values())


def test_simulated_spectra_say_so_under_any_title(meat, drawn):
    assert drawn(meat[0].assign_attrs(simulated="yes").nir.plot(title="Mine")).title == "Mine (simulated)"
    assert "simulated" not in drawn(meat[0].nir.plot()).title


def test_size_can_be_set_or_left_to_the_page(meat, drawn):
    assert drawn(meat[0].nir.plot(width=300)).figure.width == 300
    assert drawn(meat[0].nir.plot().opts(height=200)).figure.height == 200
    assert drawn(meat[0].nir.plot(responsive=True)).figure.sizing_mode == "stretch_width"
    assert drawn(meat[0].nir.plot(responsive=True) * hv.VLine(900)).figure.sizing_mode == "stretch_width"


def test_an_added_layer_keeps_the_frame(meat, drawn):
    shown = drawn(meat[0].nir.to_wavenumber().nir.plot() * hv.VLine(10_000))
    assert shown.labels == ("Wavenumber (cm⁻¹)", "Absorbance")
    assert shown.figure.x_range.start > shown.figure.x_range.end


@pytest.fixture
def cube(meat):
    return xr.DataArray(
        meat.values[:12].reshape(3, 4, -1), {"wavelength": meat.wavelength}, ("y", "x", "wavelength")
    )


def test_images_and_predictions_are_maps(cube, pls, drawn):
    def pixels(figure):
        return drawn(figure).column("Image", "image")[0]

    cube = cube.copy()
    cube[0, 1] = np.nan
    np.testing.assert_allclose(pixels(cube.T.chunk(y=1).nir.plot()), cube.values.mean(axis=2))
    np.testing.assert_array_equal(pixels(cube.nir.plot(at=931)), cube.sel(wavelength=930))
    prediction = pls.predict(cube)
    np.testing.assert_array_equal(pixels(prediction.nir.plot()), prediction)
    np.testing.assert_array_equal(pixels(prediction.nir.plot(color="q")), prediction.q)
    assert drawn(plot(prediction)).title == "Predicted fat (%)"


def test_a_map_of_classes_names_them(drawn):
    shown = drawn(plot(xr.DataArray(np.array([["b", "a"], [np.nan, "b"]], dtype=object), dims=("y", "x"))))
    np.testing.assert_array_equal(shown.column("Image", "image")[0], [[1, 0], [np.nan, 1]])
    assert shown.color_bar.major_label_overrides == {0: "a", 1: "b"}
    assert not drawn(plot(xr.DataArray(np.eye(2), dims=("y", "x")))).color_bar.major_label_overrides


def test_a_large_map_says_that_it_skips_pixels(drawn):
    image = xr.DataArray(np.arange(4 * 1500.0).reshape(4, 1500), dims=("y", "x"))
    shown = drawn(plot(image.chunk(x=500)))
    np.testing.assert_array_equal(shown.column("Image", "image")[0], image[::2, ::2])
    assert "1 pixel in 4" in shown.title and shown.figure.x_range.end > 1498


def test_an_image_of_one_line_is_drawn(cube, drawn):
    np.testing.assert_allclose(
        drawn(cube[:1].nir.plot()).column("Quad", "color"), cube.values[0].mean(axis=1)
    )


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda meat: meat.nir.plot("fatt"), "'fat'"),
        (lambda meat: meat.nir.plot([1, 2]), "one for each"),
        (lambda meat: meat.nir.plot(colour="fat"), "It takes 'color'"),
        (lambda meat: meat.nir.plot(bands=[1, 2, 3]), "pairs of numbers"),
        (lambda meat: meat[:0].nir.plot(), "nothing here"),
        (lambda meat: meat.rename(wavelength="channel").nir.plot(assignments=True), "unit='nm'"),
        (lambda meat: plot(meat.values), "ndarray has no plot"),
    ],
)
def test_refusals_name_the_remedy(meat, draw, message):
    with pytest.raises(nirx.NirxError, match=message):
        draw(meat)


def test_a_channel_against_a_coordinate_is_joined_only_if_that_is_in_order(meat, drawn):
    channel = meat.sel(wavelength=930).swap_dims(sample="fat")
    shown = drawn(channel.nir.plot())
    np.testing.assert_array_equal(shown.points(), [channel.fat, channel])
    assert shown.labels == ("fat", "Absorbance") and not shown.glyphs("Line")
    assert drawn(channel.drop_duplicates("fat").sortby("fat").nir.plot()).glyphs("Line")


def test_a_masked_pixel_has_no_flag(cube, pls, drawn):
    cube = cube.copy()
    cube[0, 1], cube[2, 2] = np.nan, cube[2, 2, ::-1].values
    prediction = pls.predict(cube)
    expected = np.where(prediction.isnull(), np.nan, prediction.outlier)
    for figure in (prediction.nir.plot("outlier"), plot(pls.predict(cube.chunk(y=1)).outlier)):
        shown = drawn(figure)
        np.testing.assert_array_equal(shown.column("Image", "image")[0], expected)
        assert shown.color_bar.major_label_overrides == {0: "False", 1: "True"}


def test_maps_share_a_scale_and_have_worded_titles(cube, pls, drawn):
    truth = ("y", "x"), np.ones((3, 4))
    prediction = pls.predict(cube[1:].pad(y=(1, 0))).assign_coords(true_fat=truth, pH=truth)
    for color, title in ((None, "Predicted fat (%)"), ("t2", "T²"), ("true_fat", "True fat"), ("pH", "pH")):
        shown = drawn(prediction.nir.plot(color, clim=[0, 50]))
        mapper = shown.color_bar.color_mapper
        assert (shown.title, mapper.low, mapper.high) == (title, 0, 50)
    for clim in (5, (2, 1), (0, np.nan), (1, 2, 3)):
        with pytest.raises(nirx.NirxError, match="low and its high end"):
            prediction.nir.plot(clim=clim)
    with pytest.raises(nirx.NirxError, match="map of classes"):
        prediction.nir.plot("outlier", clim=(0, 1))


def test_one_series_of_points_takes_a_colour(meat, drawn):
    channels = meat[:9].sel(wavelength=[930, 950]).rename(wavelength="band").swap_dims(sample="fat")
    shown = drawn(channels[:, 0].nir.plot("protein"))
    np.testing.assert_array_equal(shown.column("Scatter", "color"), channels.protein)
    with pytest.raises(nirx.NirxError, match="choose one"):
        channels.nir.plot("protein")


def test_the_frame_takes_lists_and_numbers_and_refuses_at_once(meat, drawn):
    shown = drawn(meat[:2].nir.plot(title=2026, xlim=[900, 950], ylim=(0, None), width=np.int64(500)))
    assert (shown.title, shown.figure.width, shown.figure.y_range.start) == ("2026", 500, 0)
    assert (shown.figure.x_range.start, shown.figure.x_range.end) == (900, 950)
    for name, value in {"xlim": 5, "ylim": (1, 2, 3), "width": "big", "height": 2.5}.items():
        with pytest.raises(nirx.NirxError, match=name):
            meat[:2].nir.plot(**{name: value})


def test_the_limit_is_on_the_lines_that_would_be_drawn(drawn):
    many = nirx.spectra(np.zeros((6000, 3)), wavelength=[900, 901, 902])
    with pytest.raises(nirx.NirxError, match="max_spectra can be at most 5,000"):
        many.nir.plot(max_spectra=10**6)
    assert len(drawn(many[:4].nir.plot(max_spectra=10**6)).lines()) == 4
