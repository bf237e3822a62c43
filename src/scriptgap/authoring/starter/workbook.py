"""Lay a new language's spreadsheet out, for Excel and LibreOffice."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from typing import Any

import xlsxwriter
from PIL import Image

from scriptgap.authoring.generate.drawing import emoji_file
from scriptgap.authoring.generate.scenes import emoji_in
from scriptgap.authoring.starter.sheets import WORDING, Cells
from scriptgap.files.pictures import encode
from scriptgap.files.writing import write_string
from scriptgap.languages.lexicon import WORD_COLUMNS
from scriptgap.languages.records import Script
from scriptgap.languages.transliterate.letters import AFTER, BEFORE
from scriptgap.languages.wording_tables import (
    DRAWING_COLUMN,
    EMOJI_COLUMN,
    ENGLISH_COLUMN,
    NOTE_COLUMN,
)

_GREY, _DARK_GREY, _YELLOW, _WHITE = "#F0F0F0", "#DCDCDC", "#FFF6CC", "#FFFFFF"
_PICTURE_PIXELS, _MARGIN = 48, 4
_ROW_PIXELS = _PICTURE_PIXELS + 2 * _MARGIN
# Twemoji's own size, which stays sharp on a dense screen.
_SOURCE_PIXELS = 72
_LETTER_ROWS, _SPARE_ROWS = 80, 10
_GIVEN = (DRAWING_COLUMN, EMOJI_COLUMN, "concept", "form", "kind", "about", ENGLISH_COLUMN)
_WIDTHS = {DRAWING_COLUMN: 80, EMOJI_COLUMN: 70, "form": 80, "about": 90, NOTE_COLUMN: 300}
_USUAL_WIDTH = 115
_HINTS = {
    AFTER: "Only where one of these letters comes just before it. Type start for a word's start.",
    BEFORE: "Only where one of these letters follows it. Type end for a word's end.",
    "gender": "Any label, such as m or f. Only if a sentence must agree with the word.",
    "picture": "For a row of your own: one to four emoji, or a photograph's file name.",
    "like": "Words that share a label here never meet as options. Use it for synonyms.",
}


def workbook_bytes(
    scripts: Sequence[Script], words: Sequence[Cells], sentences: Sequence[Cells]
) -> bytes:
    buffer = BytesIO()
    book = _Book(xlsxwriter.Workbook(buffer, {"in_memory": True}), scripts)
    book.add_guide()
    names = [script.name for script in scripts]
    opening = [DRAWING_COLUMN, EMOJI_COLUMN, "concept", "form", ENGLISH_COLUMN]
    columns = [*opening, *names, NOTE_COLUMN, *WORD_COLUMNS]
    book.add_table("Words", columns, words, _SPARE_ROWS, text_width=170)
    columns = ["kind", "about", ENGLISH_COLUMN, *names, NOTE_COLUMN, "gender"]
    book.add_table("Sentences", columns, sentences, 0, text_width=320)
    columns = [*names, AFTER, BEFORE, NOTE_COLUMN]
    notes = [{NOTE_COLUMN: note} for note in WORDING["letter_notes"]]
    book.add_table("Letters", columns, notes, _LETTER_ROWS, text_width=150)
    book.workbook.close()
    return buffer.getvalue()


class _Book:
    def __init__(self, workbook: Any, scripts: Sequence[Script]) -> None:
        self.workbook = workbook
        self._directions = {script.name: script.direction for script in scripts}
        self._style = cache(self._new_style)

    def add_guide(self) -> None:
        sheet = self.workbook.add_worksheet("Start here")
        sheet.hide_gridlines(2)
        sheet.set_column_pixels(0, 0, 190)
        sheet.set_column_pixels(1, 1, 800)
        for row, (heading, text) in enumerate(WORDING["guide"]):
            sheet.set_row_pixels(row, 22 * (2 + len(text) // 95))
            sheet.write_string(row, 0, heading, self._style(_GREY, bold=True))
            sheet.write_string(row, 1, text, self._style(_WHITE))

    def add_table(
        self, title: str, columns: Sequence[str], rows: Sequence[Cells], spare: int, text_width: int
    ) -> None:
        sheet = self.workbook.add_worksheet(title)
        sheet.freeze_panes(1, 0)
        sheet.set_row_pixels(0, 30)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, name in enumerate(dict.fromkeys(columns)):
            is_script, direction = name in self._directions, self._directions.get(name, "ltr")
            wide = is_script or name == ENGLISH_COLUMN
            width = text_width if wide else _WIDTHS.get(name, _USUAL_WIDTH)
            # Rows that are added later are text too, so that 1/2 does not become a date.
            sheet.set_column_pixels(column, column, width, self._style(None, direction))
            sheet.write_string(0, column, name, self._style(_DARK_GREY, bold=True))
            if hint := _HINTS.get(name):
                rule = {"validate": "any", "input_message": hint}
                sheet.data_validation(1, column, len(rows) + spare, column, rule)
            for number, row in enumerate([*rows, *[{}] * spare], 1):
                is_given = row and name in (*_GIVEN, NOTE_COLUMN)
                colour = _YELLOW if is_script else _GREY if is_given else _WHITE
                style = self._style(colour, direction)
                if name != DRAWING_COLUMN and (text := row.get(name)):
                    write_string(sheet, number, column, text, style)
                else:
                    sheet.write_blank(number, column, None, style)
        for number in range(1, len(rows) + 1):
            sheet.set_row_pixels(number, _ROW_PIXELS)
        for number, row in enumerate(rows, 1):
            if picture := row.get(DRAWING_COLUMN):
                _insert_picture(sheet, number, picture, row["concept"])

    def _new_style(self, colour: str | None, direction: str = "ltr", bold: bool = False) -> Any:
        look = {"num_format": "@", "text_wrap": True, "valign": "vcenter", "font_size": 12}
        box = {"border": 1, "border_color": "#C8C8C8", "bg_color": colour} if colour else {}
        reading = {"reading_order": 2, "align": "right"} if direction == "rtl" else {}
        return self.workbook.add_format(look | box | reading | {"bold": bold})


def _insert_picture(sheet: Any, row: int, picture: str, concept: str) -> None:
    """A file and not only the emoji, since a computer's font may draw another thing, or a box."""
    scale = _PICTURE_PIXELS / _SOURCE_PIXELS
    place = {"x_scale": scale, "y_scale": scale, "x_offset": 4 * _MARGIN, "y_offset": _MARGIN}
    data = {"image_data": BytesIO(_drawn(picture)), "description": concept}
    sheet.insert_image(row, 0, "picture.png", place | data | {"object_position": 1})


def _drawn(picture: str) -> bytes:
    """A colour as a patch, a number as so many dots, and emoji on a grid."""
    size = (_SOURCE_PIXELS, _SOURCE_PIXELS)
    if picture.startswith("#"):
        return encode(Image.new("RGB", size, picture), "PNG")
    emoji = ["\N{LARGE BLUE CIRCLE}"] * int(picture) if picture.isdecimal() else emoji_in(picture)
    across = 3 if picture.isdecimal() else min(len(emoji), 2)
    edge, page = _SOURCE_PIXELS // across, Image.new("RGBA", size)
    for index, each in enumerate(emoji):
        with Image.open(emoji_file(each, "png")) as file:
            sprite = file.convert("RGBA").resize((edge, edge))
        page.paste(sprite, (index % across * edge, index // across * edge))
    return encode(page, "PNG")
