"""Lay a review sheet out for Excel."""

from collections.abc import Mapping, Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import xlsxwriter
from PIL import Image

from scriptgap.authoring.review.ratings import CORRECTED, CRITERIA, WORDING
from scriptgap.errors import InputError
from scriptgap.files.pictures import Picture, encode
from scriptgap.files.writing import SHEET_CELL_CHARACTERS, SHEET_ROWS, write_bytes, write_string
from scriptgap.languages.records import Language

_PICTURE_PIXELS = 200
_LEAST_ROW_PIXELS = 66
_GREYS, _YELLOW, _GREEN = ("#F7F7F7", "#E4E4E4"), "#FFF6CC", "#E6F4E1"
# Column widths in pixels, by the last word of the column's name.
_WIDTHS = {
    "picture": _PICTURE_PIXELS + 8,
    "context": 480,
    "question": 240,
    "english": 280,
    "draft": 200,
    "comment": 280,
}
_USUAL_WIDTH = 105


def write_workbook(
    path: Path,
    columns: Sequence[str],
    rows: Sequence[Mapping[str, str]],
    language: Language,
    pictures: Mapping[str, Picture],
) -> None:
    longest = max(len(text) for row in rows for text in row.values())
    if len(rows) >= SHEET_ROWS or longest > SHEET_CELL_CHARACTERS:
        raise InputError(f"{path}: this is more than a workbook holds. Write a .csv instead.")
    buffer = BytesIO()
    workbook = xlsxwriter.Workbook(buffer, {"in_memory": True})

    @cache
    def style(colour: str, direction: str = "ltr", bold: bool = False) -> Any:
        # In a Text cell, a typed 1/2 does not become a date.
        look = {"num_format": "@", "text_wrap": True, "valign": "vcenter", "font_size": 12}
        lines = {"border": 1, "border_color": "#C8C8C8", "bg_color": colour, "bold": bold}
        reading = {"reading_order": 2, "align": "right"} if direction == "rtl" else {}
        return workbook.add_format(look | lines | reading)

    _write_instructions(workbook.add_worksheet("Instructions"), style("#FFFFFF"))
    sheet = workbook.add_worksheet("Review")
    _write_header(sheet, columns, len(rows), style(_GREYS[1], bold=True))

    per_item = len(language.scripts)
    height = max(_LEAST_ROW_PIXELS, (_PICTURE_PIXELS + 8) // per_item if pictures else 0)
    for index, row in enumerate(rows):
        sheet.set_row_pixels(index + 1, height)
        direction = language.scripts[row["script"]].direction
        for column, name in enumerate(columns):
            if name in CRITERIA or name == "comment":
                colour = _YELLOW
            else:
                colour = _GREEN if name.startswith(CORRECTED) else _GREYS[index // per_item % 2]
            in_script = any(word in name for word in ("context", "question", "option", "answer"))
            look = style(colour, direction if in_script else "ltr")
            if name in row and not (name == "picture" and row["id"] in pictures):
                write_string(sheet, index + 1, column, row[name], look)
            else:
                sheet.write_blank(index + 1, column, None, look)
        if index % per_item == 0 and (picture := pictures.get(row["id"])):
            _insert_picture(sheet, index + 1, picture, min(_PICTURE_PIXELS, height * per_item - 8))
    workbook.close()
    write_bytes(path, buffer.getvalue())


def _write_instructions(sheet: Any, style: Any) -> None:
    sheet.hide_gridlines(2)
    sheet.set_column_pixels(0, 0, 190)
    sheet.set_column_pixels(1, 1, 720)
    lines = [(f"{n}.", text) for n, text in enumerate(WORDING["introduction"], 1)]
    for row, cells in enumerate([*lines, *WORDING["columns"].items()]):
        sheet.set_row_pixels(row, 50)
        sheet.write_row(row, 0, cells, style)


def _write_header(sheet: Any, columns: Sequence[str], row_count: int, style: Any) -> None:
    sheet.set_row_pixels(0, 44)
    sheet.freeze_panes(1, columns.index("script") + 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    choices = dict.fromkeys(CRITERIA, ("yes", "no"))
    answers = [name for name in columns if name.startswith("option_")]
    for column, name in enumerate(columns):
        sheet.set_column_pixels(column, column, _WIDTHS.get(name.split("_")[-1], _USUAL_WIDTH))
        sheet.write_string(0, column, name, style)
        if hint := WORDING["columns"].get(name.rstrip("_0123456789")):
            # Y, 1 and the like are read too, so the list only suggests.
            rule: dict[str, Any] = {"validate": "any", "input_message": hint, "show_error": False}
            listed = answers if name == f"{CORRECTED}answer" else choices.get(name)
            # Excel holds 255 characters of a list.
            if listed and len(",".join(listed)) <= 255:
                rule |= {"validate": "list", "source": list(listed)}
            sheet.data_validation(1, column, row_count, column, rule)


def _insert_picture(sheet: Any, row: int, picture: Picture, pixels: int) -> None:
    """The picture goes into the file, as a rater seldom has the benchmark's folder."""
    image = Image.open(BytesIO(picture.preview())).convert("RGB")
    jpeg, scale = BytesIO(encode(image, "JPEG", quality=85)), pixels / max(image.size)
    place = {"x_scale": scale, "y_scale": scale, "x_offset": 4, "y_offset": 4, "object_position": 1}
    sheet.insert_image(row, 0, "picture.jpg", {"image_data": jpeg, **place})
