import re

import numpy as np
import pytest
import xarray as xr
import xlsxwriter

import nirx
from nirx.io.tables import spectral

WIDE = """sample,kind,fat,1100,1102,1104.5
007,Müller °C,1.5,0.11,0.125,0.13
NA,pork,22.25,0.21,-0.22,0.23
b 3,NA,3,0.31,0.32,1.345
"""
TALL = "Wavelength (nm),007,NA,b 3\n1100,0.11,0.21,0.31\n1102,0.125,-0.22,0.32\n1104.5,0.13,0.23,1.345\n"
VALUES = [[0.11, 0.125, 0.13], [0.21, -0.22, 0.23], [0.31, 0.32, 1.345]]


@pytest.fixture(autouse=True, params=["small", "large"])
def either_way(request, monkeypatch):
    """Large files are first tried the quick way, which must never change a result."""
    if request.param == "large":
        monkeypatch.setattr(spectral, "LARGE", 0)
        monkeypatch.setattr(spectral, "PREVIEW_LINES", 3)


def quoted(text):
    return re.sub(r"[^,\n]+", r'"\g<0>"', text)


SAVED_AS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: quoted(text).replace(",", "   "),
    "padded": lambda text: text.replace(",", " ; "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": lambda text: quoted(text).replace(".", ","),
    "quotes": quoted,
    "Windows lines": lambda text: text.replace("\n", "\r\n"),
    "Mac lines": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: text.replace("\n", "\n,,,\n \n"),
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "titles": lambda text: f"sep=,\nMeat; run 2 of 3\nRange:,900,1700\n\n{text}",
    "footers": lambda text: f"{text}\nExported by the lab,,\nRows:,3\n",
    "descending": lambda text: text if text is WIDE else "\n".join(np.array(text.split("\n"))[[0, 3, 2, 1]]),
}


@pytest.mark.parametrize("text", [WIDE, TALL], ids=["wide", "tall"])
@pytest.mark.parametrize("change", SAVED_AS)
def test_tables_as_people_save_them(save, text, change):
    spectra = nirx.read(save(SAVED_AS[change](text)), unit="nm")
    assert spectra.values.tolist() == VALUES
    assert spectra.wavelength.values.tolist() == [1100, 1102, 1104.5]
    assert spectra.sample.values.tolist() == ["007", "NA", "b 3"]
    assert set(spectra.coords) == {"sample", "wavelength", *(("kind", "fat") if text is WIDE else ())}
    if text is WIDE:
        assert spectra.fat.values.tolist() == [1.5, 22.25, 3]
        assert spectra.kind.values.tolist() == ["Müller °C", "pork", "NA"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(save, encoding):
    xr.testing.assert_identical(nirx.read(save(WIDE, "other.csv", encoding)), nirx.read(save(WIDE)))


def test_a_named_code_page(save):
    path = save("sample,1100,1102\n大米,0.1,0.2\n", encoding="gbk")
    assert nirx.read(path, encoding="gbk").sample.item() == "大米"


@pytest.mark.parametrize(
    ("heading", "dim"),
    [
        ("{}", "channel"),
        ("X{}", "channel"),
        ("band{}", "channel"),
        ("{} nm", "wavelength"),
        ("NIR.{}.nm", "wavelength"),
        ("{} (cm-1)", "wavenumber"),
        ("{}.0", "channel"),
    ],
)
def test_headings(save, heading, dim):
    channels = ",".join(heading.format(x) for x in (1100, 1102, 1104))
    spectra = nirx.read(save(f"id,C16,C18,{channels},oil\na,1,2,0.1,0.3,0.2,7.5\n"))
    assert spectra[dim].values.tolist() == [1100, 1102, 1104]
    assert (spectra.C18.item(), spectra.oil.item(), spectra.values.tolist()) == (2, 7.5, [[0.1, 0.3, 0.2]])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("4000,4002,4004\n0.1,0.3,0.2\n0.4,0.6,0.5", ["1", "2"]),
        (",4000,4002,4004\n0,0.1,0.3,0.2\n1,0.4,0.6,0.5", ["0", "1"]),
        ('"X4000" "X4002" "X4004"\n"a" 0.1 0.3 0.2\n"b" 0.4 0.6 0.5', ["a", "b"]),
        ("sample,4000,4002,4004\n1001,0.1,0.3,0.2\n1002,0.4,0.6,0.5", ["1001", "1002"]),
        ("variety,4000,4002,4004\nindica,0.1,0.3,0.2\nindica,0.4,0.6,0.5", ["1", "2"]),
        ("id,4000,4002,4004\nnm,2500,2498.8,2497.5\na,0.1,0.3,0.2\nb,0.4,0.6,0.5", ["a", "b"]),
        (
            "id,4000,4002,4004\na,0.1,0.3,0.2\nid,4000,4002,4004\nb,0.4,0.6,0.5\nMean,0.25,0.45,0.35",
            ["a", "b"],
        ),
        ("id,4000,4002,4004\na,０.１,0.3,0.2\nb,0.4,0.6,0.5\nTotal,4000.5,4002.9,4004.7", ["a", "b"]),
        ("Tray 1,Tray 2,Tray 3\nid,4000,4002,4004\na,0.1,0.3,0.2\n# note\nb,0.4,0.6,0.5", ["a", "b"]),
        ("sample type,4000,4002,4004\nrice,0.1,0.3,0.2\nrice,0.4,0.6,0.5", ["1", "2"]),
        ("code,4000,4002,4004\n007,0.1,0.3,0.2\n008,0.4,0.6,0.5", ["007", "008"]),
        ("Wavenumber (cm-1) a b\n4000 0.1 0.4\n4002 0.3 0.6\n4004 0.2 0.5", ["a", "b"]),
        ("cm-1,s1,s1\n4000,0.1,0.4\n4002,0.3,0.6\n4004,0.2,0.5", ["s1#1", "s1#2"]),
        ("id,4000,4002,4004\na,0.1,0.3,0.2\nTotal,0.4,0.6,0.5", ["a", "Total"]),
        ("id,4000,4002,4004\nMin,0.1,0.3,0.2\nMax,0.4,0.6,0.5", ["Min", "Max"]),
        ('id,4000,4002,4004\n"a, ""b""",0.1,0.3,0.2\n"c\nd",0.4,0.6,0.5', ['a, "b"', "c\nd"]),
        ('id,4000,4002,4004\n"a,0.1,0.3,0.2\nb 5" dish,0.4,0.6,0.5', ['"a', 'b 5" dish']),
        ('id,kind,4000,4002,4004\na,x,0.1,0.3,0.2\nb,",0.4,0.6,0.5\n', ["a", "b"]),
        ("4000,0.1,0.4\n4002,0.3,0.6\n4004,0.2,0.5", ["1", "2"]),
        (",1,2\n4000,0.1,0.4\n4002,0.3,0.6\n4004,0.2,0.5", ["1", "2"]),
        ("x,S1,S2\n4000,0.1,0.4\n4002,0.3,0.6\n4004,0.2,0.5", ["S1", "S2"]),
        (",cm-1,a,b\n0,4000,0.1,0.4\n1,4002,0.3,0.6\n2,4004,0.2,0.5", ["a", "b"]),
        ("a,,b,\ncm-1,Abs,cm-1,Abs\n4000,0.1,4000,0.4\n4002,0.3,4002,0.6\n4004,0.2,4004,0.5", ["a", "b"]),
    ],
)
def test_layouts(save, text, ids):
    spectra = nirx.read(save(text))
    assert spectra.values.tolist() == [[0.1, 0.3, 0.2], [0.4, 0.6, 0.5]]
    assert spectra.wavenumber.values.tolist() == [4000, 4002, 4004]
    assert spectra.sample.values.tolist() == ids


@pytest.mark.parametrize(
    "text",
    [
        "1100,1500\n1102,1600\n1104,1550",
        "1100,0 1500,0\n1102,0 1600,0\n1104,0 1550,0",
        "# made today\n  1100   1.5e+003\n  1102   1600\n  1104   1550\n",
        "Wavelength (µm)\tvalue\n1.100\t1500\n1.102\t1600\n1.104\t1550\n",
    ],
)
def test_two_columns_are_one_spectrum_named_after_the_file(save, text):
    spectra = nirx.read(save(text, "rice 1.txt"), unit="nm")
    assert (spectra.sample.item(), spectra.values.tolist()) == ("rice 1", [[1500, 1600, 1550]])
    assert spectra.wavelength.values.tolist() == [1100, 1102, 1104]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("sample,fat,oil\n1,2.5,3\n2,3.5,4\n3,1.5,2", "references="),
        ("0.1,0.2,0.3\n0.2,0.3,0.4\n0.3,0.4,0.5", "No spectra"),
        (",1100,1102\n901,0.1,0.2\n902,0.3,0.4", "layout="),
        ("id\t1100\t1102\na\t1,234\t2,345", "decimal="),
        ("id,1100,1102\na,0.1,0.2\nb,#DIV/0!,0.2", "Line 3 has '#DIV/0!' in column 2"),
        ("id,1100,1102,1104\na,0.1,0.2,0.3\nb,0.1", "Line 3 has 2 cells"),
        ("id,1100,1102\ns1,0.1,0.2\ns2", "Line 3 has 1 cell where"),
        ("id,1100,1102\na,0,1,0,2", "more cells"),
        ("id,1100,11o2,1104\na,0.1,0.2,0.3", "'11o2'"),
        ("id,1100,1100\na,0.1,0.2", "1100 more than once"),
        ("a,b,nm\n0.1,0.2,1100\n0.3,0.4,1102\n0.3", "line 4 is not complete"),
        ("nm,a\n1100,0.1\n11o2,0.2\n1104,0.3\n1106,0.4", "Line 3"),
        ("nm,a\n#REF!,0.1\n1102,0.2\n1104,0.3", "Line 2 has '#REF!' as its position"),
        ("nm,a\n1100,0.1\n1102,0.2\n,0.3", "Line 4 has '' as its position"),
        ("id,,1102,1104\na,0.1,0.2,0.3", "Column 2 seems to be a channel"),
        ("id,1100 nm,1102,1104\na,0.1,0.2,0.3", "Column 2 seems to be a channel"),
        ("1100,1102,1104\n1500,1400,1600\n1700,1600,1800", "layout="),
        ("NPOINTS,3\n1100,0.1\n1102,0.2", "claims 3 points"),
        ("id,1100,1102\n", "No spectra"),
    ],
)
def test_what_is_unclear_is_named(save, text, cause):
    with pytest.raises(nirx.NirxError, match=re.escape(cause)):
        nirx.read(save(text))


def test_a_long_column_outweighs_numbered_samples(save):
    spectra = nirx.read(save("Sample,1,2\n" + "".join(f"{x},{x % 7},{x % 5}\n" for x in range(350, 700))))
    assert (spectra.sample.values.tolist(), spectra.channel[0].item()) == (["1", "2"], 350)


def test_arguments_settle_a_table(save):
    path = save(",1100,1102\n901,0.1,0.2\n902,0.3,0.4")
    assert nirx.read(path, layout="rows").sel(sample="901").values.tolist() == [0.1, 0.2]
    assert nirx.read(path, layout="columns").sel(sample="1100").values.tolist() == [0.1, 0.3]
    assert nirx.read(save("id\t1100\t1102\na\t1,234\t2,345"), decimal=",").values.tolist() == [[1.234, 2.345]]
    assert nirx.read(save(WIDE), id_column="kind").sample.values[1] == "pork"
    with pytest.raises(nirx.NirxError, match=r"choices are 'sample', 'kind', 'fat'.*id_column="):
        nirx.read(save(WIDE), id_column="code")


def test_what_a_file_states_is_not_overruled(save):
    path = save("cm-1,Transmittance\n900,55\n902,60")
    assert nirx.read(path).attrs["signal"] == "transmittance_percent"
    assert nirx.read(path, signal="transmittance").attrs["signal"] == "transmittance"
    with pytest.raises(nirx.NirxError, match="to_wavelength"):
        nirx.read(path, unit="nm")
    with pytest.raises(nirx.NirxError, match="to_absorbance"):
        nirx.read(path, signal="absorbance")


def test_missing_values_and_spectra_keep_their_rows(save):
    spectra = nirx.read(save("id,1100,1102\ns1,,\ns2,0.1,n/a\ns3,-,0.2\ns4,,\n"))
    np.testing.assert_array_equal(spectra, [[np.nan] * 2, [0.1, np.nan], [np.nan, 0.2], [np.nan] * 2])


def test_a_remark_leaves_a_column_numeric(save):
    with pytest.warns(nirx.NirxWarning, match="'<0.1', 'n.d.'"):
        spectra = nirx.read(save("id,fat,1100,1102\na,<0.1,1,2\nb,n.d.,1,2\nc,2,1,2"))
    np.testing.assert_array_equal(spectra.fat, [np.nan, np.nan, 2])
    assert spectra.fat_note.values.tolist() == ["<0.1", "n.d.", ""]


def test_repeated_ids_are_one_specimen_whose_values_should_agree(save):
    with pytest.warns(nirx.NirxWarning, match="'a' are repeated with conflicting values of 'fat'"):
        spectra = nirx.read(save("id,replicate,fat,1100,1102\na,1,3,1,2\na,2,4,1,2\nb,1,2,1,2"))
    assert spectra.specimen.values.tolist() == ["a", "a", "b"]


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        scans, lab, _ = (book.add_worksheet(name) for name in ("scans", "lab", "empty"))
        for row, cells in enumerate([["Title"], ["id", 1100, 1102], [7, 0.1, "0.2"], ["007", 0.3, 0.4]]):
            scans.write_row(row + 2, 1, cells)
        for row, cells in enumerate([["id", "fat"], ["007", 1.5], [7, "2.5"]]):
            lab.write_row(row, 0, cells)
    with pytest.raises(nirx.NirxError, match=r"choices are 'scans', 'lab'\..*sheet="):
        nirx.read(path)
    spectra = nirx.read(path, sheet="scans", references=path)
    assert spectra.values.tolist() == [[0.1, 0.2], [0.3, 0.4]]
    assert dict(zip(spectra.sample.values, spectra.fat.values)) == {"7": 2.5, "007": 1.5}


def test_a_stray_cell_far_away_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "vast.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD100000", 1)
    with pytest.raises(nirx.NirxError, match="XFD100000"):
        nirx.read(tmp_path / "vast.xlsx")
