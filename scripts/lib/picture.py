"""Draws the text of `tmux capture-pane -e` as a terminal would, with Pillow and DejaVu Sans Mono."""
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Iterator, Optional, Union

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
# An index into the 256 colours, a colour itself, or None for the terminal's own.
Ink = Union[int, Colour, None]

CELL_WIDTH, CELL_HEIGHT, BASELINE, FONT_SIZE, MARGIN = 9, 19, 15, 15, 14
BOLD, DIM, ITALIC, UNDERLINE, REVERSE, STRIKE = 1, 2, 3, 4, 7, 9
ENDS = {22: {BOLD, DIM}, 23: {ITALIC}, 24: {UNDERLINE}, 27: {REVERSE}, 29: {STRIKE}}
TOKEN = re.compile(r"\x1b\[([\d;:]*)m|\x1b\].*?(?:\x07|\x1b\\)|([^\x00-\x1f])")
# The font's own box lines leave gaps between rows. Each of these reaches the edges named: left, right, up, down.
ARMS = dict(zip("─│┌┐└┘├┤┬┴┼", "lr ud rd ld ru lu rud lud lrd lru lrud".split()))
# The direction from the cell's middle to the centre of the curve.
CORNERS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}
BLOCK_WIDTHS = {"█": 1.0, "▌": 0.5, "▍": 0.375, "▎": 0.25, "▏": 0.125}


@dataclass(frozen=True)
class Palette:
    foreground: str
    background: str
    sixteen: str

    def colour(self, ink: Ink, default: str) -> Colour:
        if isinstance(ink, tuple):
            return ink
        if ink is None or ink < 16:
            red, green, blue = bytes.fromhex(default if ink is None else self.sixteen.split()[ink])
        elif ink < 232:
            red, green, blue = ((0, 95, 135, 175, 215, 255)[(ink - 16) // step % 6] for step in (36, 6, 1))
        else:
            red = green = blue = 8 + 10 * (ink - 232)
        return red, green, blue


DARK = Palette("d8dce4", "16181d", "2a2e36 ec7279 8fc97a e3be72 6ea8ee c792e0 62c2cc c4c8d0 "
                                   "6b7280 ff8f94 a9e094 f5d690 8fc0ff dcaef2 84dbe4 ffffff")
LIGHT = Palette("24282e", "fcfcfa", "24282e c22f35 257a33 926a00 1f5fc0 8f3fb0 0e7a86 b8bcc2 "
                                    "6b7280 dc464c 2f9440 a87c00 3a78d8 a858c8 1793a0 ffffff")


@dataclass(frozen=True)
class Pen:
    foreground: Ink = None
    background: Ink = None
    emphasis: frozenset[int] = frozenset()


def extended_ink(codes: Iterator[int]) -> Ink:
    return next(codes, 0) if next(codes, 0) == 5 else (next(codes, 0), next(codes, 0), next(codes, 0))


def apply(pen: Pen, parameters: str) -> Pen:
    codes = (int(code.partition(":")[0] or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            pen = Pen()
        elif code < 30:
            pen = replace(pen, emphasis=pen.emphasis - ENDS[code] if code in ENDS else pen.emphasis | {code})
        elif code // 10 in (3, 4, 9, 10):
            digit = code % 10
            ink = extended_ink(codes) if digit == 8 else None if digit == 9 else digit + 8 * (code >= 90)
            pen = replace(pen, foreground=ink) if code // 10 in (3, 9) else replace(pen, background=ink)
    return pen


def cells(capture: str) -> Iterator[tuple[int, int, int, str, Pen]]:
    """Each character that takes room, with its row, column and width."""
    pen = Pen()
    for row, line in enumerate(capture.split("\n")):
        column = 0
        for token in TOKEN.finditer(unicodedata.normalize("NFC", line)):
            parameters, character = token.groups()
            if parameters is not None:
                pen = apply(pen, parameters)
            elif character and unicodedata.category(character) not in ("Mn", "Me", "Cf"):
                width = 2 if unicodedata.east_asian_width(character) in "WF" else 1
                yield row, column, width, character, pen
                column += width


@lru_cache(maxsize=None)
def font(bold: bool, italic: bool) -> ImageFont.FreeTypeFont:
    face = "Bold" * bold + "Oblique" * italic
    return ImageFont.truetype(f"DejaVuSansMono{'-' * bool(face)}{face}.ttf", FONT_SIZE)


def draw_character(draw: ImageDraw.ImageDraw, left: int, top: int, character: str, pen: Pen, ink: Colour) -> None:
    right, bottom = left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1
    x, y = left + CELL_WIDTH // 2, top + CELL_HEIGHT // 2
    edges = {"l": (left, y), "r": (right, y), "u": (x, top), "d": (x, bottom)}
    if character in ARMS:
        for arm in ARMS[character]:
            draw.line([(x, y), edges[arm]], ink)
    elif character in CORNERS:
        across, down = CORNERS[character]
        curve = [(x + across * along, y + down * aside) for along, aside in ((3, 0), (1, 1), (0, 3))]
        draw.line([edges["r" if across > 0 else "l"], *curve, edges["d" if down > 0 else "u"]], ink)
    elif character in BLOCK_WIDTHS:
        draw.rectangle([left, top, left + round((CELL_WIDTH - 1) * BLOCK_WIDTHS[character]), bottom], ink)
    else:
        draw.text((left, top + BASELINE), character, ink, font(BOLD in pen.emphasis, ITALIC in pen.emphasis), "ls")
    for emphasis, height in ((UNDERLINE, top + BASELINE + 2), (STRIKE, y)):
        if emphasis in pen.emphasis:
            draw.line([(left, height), (right, height)], ink)


def render(capture: str, palette: Palette, least_columns: Optional[int] = None) -> Image.Image:
    placed = list(cells(capture))
    columns = max([least_columns or 1] + [column + width for _, column, width, _, _ in placed])
    size = (columns * CELL_WIDTH + 2 * MARGIN, len(capture.splitlines()) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, palette.colour(None, palette.background))
    draw = ImageDraw.Draw(image)
    for row, column, width, character, pen in placed:
        ink = palette.colour(pen.foreground, palette.foreground)
        paper = palette.colour(pen.background, palette.background)
        if DIM in pen.emphasis:
            red, green, blue = ((3 * one + 2 * other) // 5 for one, other in zip(ink, paper))
            ink = red, green, blue
        if REVERSE in pen.emphasis:
            ink, paper = paper, ink
        left, top = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
        draw.rectangle([left, top, left + width * CELL_WIDTH - 1, top + CELL_HEIGHT - 1], paper)
        draw_character(draw, left, top, character, pen, ink)
    return image
