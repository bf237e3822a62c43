import csv
import datetime
import json
import zipfile

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.tables import read_table
from scriptgap.files.writing import write_table

SUFFIXES = [".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl"]
COLUMNS = ["id", "image_path", "reply"]
ROWS = [["07", "a.png", "ਪੈਰ, ਹੱਥ"], ["NA", "None", "1/2"]]
CLEAN = 'id,image_path,reply\n07,a.png,"ਪੈਰ, ਹੱਥ"\nNA,None,1/2\n'
seeded = settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def cells(path, columns=COLUMNS):
    return [[row.text(name) for name in columns] for row in read_table(path, columns)]


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(folder, rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, style in dict(formats).items():
        book.active[cell].number_format = style
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "id;image_path;reply\n07;a.png;ਪੈਰ, ਹੱਥ\nNA;None;1/2\n",
        "sep=;\nid;image_path;reply\n07;a.png;ਪੈਰ, ਹੱਥ\nNA;None;1/2\n",
        "id\timage_path\treply\n07\ta.png\tਪੈਰ, ਹੱਥ\nNA\tNone\t1/2\n",
        'id, image_path, reply\n07, a.png, "ਪੈਰ, ਹੱਥ"\nNA, None, 1/2\n',
        CLEAN.replace("id,image_path,reply", " ID ,Image Path,REPLY"),
        CLEAN.replace("image_path", "imagePath"),
        'Our "best" test; round 2,,\n\nid\n' + CLEAN,
        CLEAN.replace("\nNA", "\n\n,,\n  \nNA") + ",,\n\n",
        CLEAN.replace("\nNA", "\nid,image_path,reply\nNA"),
        ',reply,note,id,image_path,note,\n,"ਪੈਰ, ਹੱਥ",x,07,a.png,y,\n,1/2,,NA,None\n',
    ],
)
def test_an_ordinary_csv_reads_as_a_clean_one(tmp_path, text):
    assert cells(saved(tmp_path, text)) == ROWS


@pytest.mark.parametrize(
    "dump",
    [
        json.dumps,
        lambda records: json.dumps(records, indent=2, ensure_ascii=False),
        lambda records: "\ufeff" + "\r\n\r\n".join(map(json.dumps, records)),
        lambda records: "\n".join(json.dumps(record, indent=1) for record in records),
        lambda records: json.dumps({"version": 2, "items": records}, indent=1),
        lambda records: json.dumps([{k.upper(): v for k, v in r.items()} for r in records]),
    ],
)
def test_json_reads_alike_in_any_arrangement(tmp_path, dump):
    records = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
    assert cells(saved(tmp_path, dump(records), "table.json")) == ROWS


def test_a_tsv_that_was_written_without_quoting_keeps_its_quotes(tmp_path):
    path = saved(tmp_path, 'id\treply\n1\t"pair" it is\n2\t"open\n3\tshut"\n', "t.tsv")
    assert cells(path, ["reply"]) == [['"pair" it is'], ['"open'], ['shut"']]


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    text = 'Title\n\nid,reply\n1,"two\nlines"\n\n2,x\n'
    assert [row.number for row in read_table(saved(tmp_path, text), ["id"])] == [4, 6]
    book = workbook(tmp_path, [["Title"], [], ["id", "reply"], [1, "x"], [], [2, "x"]])
    assert [row.number for row in read_table(book, ["id"])] == [4, 6]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("shift", range(5))
def test_no_row_of_a_long_file_is_split_or_renumbered(tmp_path, end, shift):
    # Text is cut into lines in blocks, and one of the shifts puts a block's end on each character.
    lines = ["id" + " " * shift, *["ਪੈਰ"] * 26_000]
    rows = list(read_table(saved(tmp_path, end.join(lines)), ["id"]))
    assert [(row.number, row.text("id")) for row in rows] == list(enumerate(lines, 1))[1:]


def test_numbers_read_as_they_were_typed(tmp_path):
    values = [7, 7.0, 0.1 + 0.2, 0.5, 7, True]
    book = workbook(tmp_path, [["id", "x"], *([v, 1] for v in values)], {"A5": "0%", "A6": "00"})
    assert cells(book, ["id"]) == [["7"], ["7"], ["0.3"], ["50%"], ["07"], ["TRUE"]]
    pl.DataFrame({"id": [7.0, 2.5], "x": [float("nan"), None]}).write_parquet(
        tmp_path / "t.parquet"
    )
    assert cells(tmp_path / "t.parquet", ["id", "x"]) == [["7", ""], ["2.5", ""]]
    path = saved(tmp_path, '[{"id": 7.0}, {"id": 1.50}, {"id": 12345678901234567890}]', "t.json")
    assert cells(path, ["id"]) == [["7"], ["1.50"], ["12345678901234567890"]]


@pytest.mark.parametrize(
    ("value", "cause"),
    [(datetime.date(2025, 1, 2), "turned into a date"), ("#NAME?", "error"), (10**17, "too long")],
)
def test_a_cell_that_the_spreadsheet_changed_is_a_fault_only_where_used(tmp_path, value, cause):
    book = workbook(tmp_path, [["id", "reply"], [1, value]])
    assert cells(book, ["id"]) == [["1"]]
    with pytest.raises(InputError, match=f"table.xlsx, row 2: reply .*{cause}.*as Text"):
        cells(book, ["id", "reply"])


def test_the_sheet_with_the_columns_is_found_and_two_are_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    for row in (COLUMNS, *ROWS):
        (book["data"] if "data" in book else book.create_sheet("data")).append(row)
    book.save(tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx") == ROWS
    book.copy_worksheet(book["data"])
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="'data', 'data Copy' each hold a table"):
        cells(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", CLEAN.encode("utf-16"), "line 1: the text is not UTF-8.*CSV UTF-8"),
        ("t.csv", "id,image_path,reply".encode("utf-16-le"), "not UTF-8"),
        ("t.csv", CLEAN.encode() + "3,a,café".encode("cp1252"), "line 4: the text is not UTF-8"),
        ("t.csv", CLEAN + '3,a,"cut sh', "row 4: a quotation mark is not closed"),
        ("t.csv", CLEAN + "3,a,yes, it is\n", "row 4: 4 cells under 3 headings"),
        ("t.csv", "id,image_path,reply,Reply\n1,a,x,y\n", "row 2: reply comes twice"),
        ("t.csv", "Title\nid,image_path,response\n1,a,x\n", "no column 'reply'.*'response'"),
        ("t.csv", "id,image_path,reply\n", "no rows"),
        ("t.csv", "", "empty"),
        ("t.json", '[\n{"id": 1},\n{"id": 2', "line 3: not valid JSON.*cut short"),
        ("t.json", '[\n{"id": 1}\n{"id": 2}]', "line 3, column 1: not valid JSON"),
        ("t.jsonl", '{"id": 1}\n{"id": oops}\n', "line 2, column 8: not valid JSON"),
        ("t.json", '[{"id": 1, "id": 2}]', "id comes twice"),
        ("t.json", '[{"id": [1]}]', "id must be text"),
        ("t.json", "[1]", "expected an object"),
        ("t.json", '[{"id": 1}]', "no column 'image_path', 'reply'"),
        ("t.xlsx", CLEAN, "not a readable .xlsx"),
        ("t.parquet", CLEAN, "not a readable Parquet"),
        ("t.xls", CLEAN, "Save it as .xlsx"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        cells(saved(tmp_path, content, name))


def test_half_an_emoji_becomes_text_that_can_be_stored(tmp_path):
    path = saved(tmp_path, r'{"id": "ok \ud83d\ude00 \ud83d"}', "t.jsonl")
    assert cells(path, ["id"]) == [["ok 😀 \ufffd"]]


@pytest.mark.parametrize("depth", [limits.NESTING, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    path = saved(tmp_path, '{"id": 1, "x": ' + "[" * depth + "]" * depth + "}", "t.json")
    with pytest.raises(InputError, match="nesting is too deep; the limit is 32"):
        cells(path, ["id"])


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 200,000,000"):
        cells(tmp_path / "t.csv")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_too_many_rows_are_refused(tmp_path, monkeypatch, suffix):
    write_table(tmp_path / f"t{suffix}", COLUMNS, ROWS * 5)
    monkeypatch.setattr(limits, "ROWS", 9)
    with pytest.raises(InputError, match="the limit is 9"):
        cells(tmp_path / f"t{suffix}")


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    path = workbook(tmp_path, [COLUMNS, *ROWS])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    monkeypatch.setattr(limits, "UNPACKED_WORKBOOK_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to 2,0"):
        cells(path)


def test_a_parquet_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    table = pl.DataFrame({"id": [str(number) * 100_000 for number in range(10)] * 2})
    table.write_parquet(tmp_path / "t.parquet", row_group_size=1, statistics=False)
    monkeypatch.setattr(limits, "PARQUET_GROWTH_BYTES", 1_900_000)
    with pytest.raises(InputError, match="grows by 1,99"):
        cells(tmp_path / "t.parquet", ["id"])


def test_a_stray_cell_in_a_far_corner_does_no_harm(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path, [COLUMNS, *ROWS]))
    book.active["XFD20000"] = "x"
    book.save(tmp_path / "far.xlsx")
    assert cells(tmp_path / "far.xlsx") == ROWS


AWKWARD = ["=1+1", "'=1", "-5", "@a", "\t=x", "<r>&</r>", 'a"b\r\nc', "\x00\x1b", " x ", "a\u2028b"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@seeded
@given(texts=st.lists(st.text(st.sampled_from("ab ਪیر'\"=+-@,;|\t\r\n\\")), max_size=4))
def test_what_is_written_reads_back_unchanged(tmp_path, suffix, texts):
    rows = [[str(number), text] for number, text in enumerate(AWKWARD + texts)]
    write_table(tmp_path / f"t{suffix}", ["id", "reply"], rows)
    assert cells(tmp_path / f"t{suffix}", ["id", "reply"]) == rows


def test_no_text_becomes_a_formula(tmp_path):
    rows = [["=1+1", -5], ["@SUM(A1)", "-5"], [" +cmd|x", None]]
    write_table(tmp_path / "t.csv", ["a", "b"], rows)
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[1:] == [
            ["'=1+1", "-5"],
            ["'@SUM(A1)", "-5"],
            ["' +cmd|x", ""],
        ]
    write_table(tmp_path / "t.xlsx", ["a", "b"], rows)
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [cell.data_type for cell in sheet["A"]] == ["s"] * 4


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def rows():
        yield ROWS[0]
        raise OSError(28, "No space left on device")

    path = saved(tmp_path, CLEAN)
    with pytest.raises(InputError, match="No space left"):
        write_table(path, COLUMNS, rows())
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == [CLEAN]


@pytest.mark.parametrize("suffix", SUFFIXES)
@seeded
@given(at=st.floats(0, 1), junk=st.binary(max_size=4), cut=st.booleans())
def test_any_damage_gives_rows_or_a_message(tmp_path, suffix, at, junk, cut):
    path = tmp_path / f"t{suffix}"
    write_table(path, COLUMNS, ROWS)
    data = path.read_bytes()
    start = int(at * len(data))
    path.write_bytes(data[:start] + junk + (b"" if cut else data[start + len(junk) :]))
    try:
        outcome = cells(path)
    except InputError as error:
        outcome = str(error)
    assert isinstance(outcome, list) or path.name in outcome


@pytest.mark.parametrize("by_column", [True, False])
def test_a_data_frames_json_reads_as_its_rows(tmp_path, by_column):
    table = {str(n): dict(zip(COLUMNS, row, strict=True)) for n, row in enumerate(ROWS)}
    if by_column:
        table = {name.title(): {n: row[name] for n, row in table.items()} for name in COLUMNS}
    assert cells(saved(tmp_path, json.dumps(table), "table.json")) == ROWS


def test_a_formula_is_read_only_once_a_spreadsheet_has_computed_it(tmp_path):
    rows = [COLUMNS, ["1", "a.png", "=2+3"]]
    path = tmp_path / "written.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for uncomputed in (path, workbook(tmp_path, rows)):
        with pytest.raises(InputError, match="row 2: reply was saved as a formula"):
            cells(uncomputed)
    computed = tmp_path / "computed.xlsx"
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(computed, "w") as after:
        for name in before.namelist():
            part = before.read(name).replace(b' fullCalcOnLoad="1"', b"")
            after.writestr(name, part.replace(b"</f><v>0</v>", b"</f><v>5</v>"))
    assert cells(computed) == [["1", "a.png", "5"]]


@pytest.mark.parametrize("style", ['"$"#,##0', "#,##0 €", "[$₹-4009]#,##0", "[$RSD-241A] 0"])
def test_an_amount_does_not_lose_its_currency(tmp_path, style):
    rows = [COLUMNS, [7, "a.png", 50]]
    assert cells(workbook(tmp_path, rows, {"C2": "[$-409]General"})) == [["7", "a.png", "50"]]
    with pytest.raises(InputError, match=r"row 2: reply .* without its currency"):
        cells(workbook(tmp_path, rows, {"C2": style}))
