"""Draws a cover that shows the title.

WeChat shows a cover whole in some places and as its central square in others, so the title stays
inside that square and the sides hold only ornament.
"""

from functools import lru_cache
from io import BytesIO
from zlib import crc32

from noto_cjk_sans_otc import FONT_PATH
from PIL import Image, ImageDraw, ImageFont, ImageOps

from publisher.domain.posts import Image as StoredImage
from publisher.domain.posts import Post
from publisher.domain.text import Language, one_line, shorten
from publisher.render.images import JPEG, encoded, image_of, upright
from publisher.render.line_breaks import break_lines

WIDTH, HEIGHT = 900, 383
_TEXT_WIDTH, _TEXT_HEIGHT = 335, 270
_SIZES = (88, 76, *range(64, 21, -2))
_LEADING = {"zh": 1.36, "en": 1.24}
_MAX_TITLE_LENGTH = 120
_SIMPLIFIED_CHINESE_FACE = 2
_SCALE = 2  # Drawn large and reduced, because Pillow doesn't smooth shapes.
_INK = "#fbf8f1"
_PALETTES = (  # ground, rings, accent
    ("#16414a", "#2c616b", "#e9b963"),
    ("#1c2c4c", "#364b75", "#f0a07a"),
    ("#23402f", "#3f634c", "#dfc878"),
    ("#4b2430", "#70404e", "#ecb98d"),
    ("#2a2c34", "#484c59", "#86cbc0"),
)
# The font's curly quotes are as wide as a Chinese character.
_NARROW_QUOTES = str.maketrans("‘’“”", "''\"\"")


def cover_of(post: Post) -> StoredImage:
    """Return the post's cover cropped to shape, or a drawn title card if it has none."""
    own = post.images.get(post.content.cover or "")
    if own is None:
        return image_of(title_card(post.content.title, post.language))
    scale = min(_SCALE, own.width / WIDTH, own.height / HEIGHT)
    size = (max(1, round(WIDTH * scale)), max(1, round(HEIGHT * scale)))
    return image_of(encoded(ImageOps.fit(upright(own), size), JPEG))


@lru_cache(maxsize=32)  # A run draws its cards ahead of their delivery.
def title_card(title: str, language: Language) -> bytes:
    """Draw a PNG cover that shows the title. The same title always gives the same card."""
    font = ImageFont.truetype(str(FONT_PATH), 100, index=_SIMPLIFIED_CHINESE_FACE)
    text = _drawable_text(one_line(title), font.font_variant(size=_SIZES[-1]))
    if language == "en":
        text = text.translate(_NARROW_QUOTES)
    ground, rings, accent = _PALETTES[crc32(text.encode()) % len(_PALETTES)]
    card = Image.new("RGB", (WIDTH * _SCALE, HEIGHT * _SCALE), ground)
    draw = ImageDraw.Draw(card)
    _draw_rings(draw, rings, accent)
    if text:
        size, lines = _fit_title(text, font, _LEADING[language])
        large = font.font_variant(size=size * _SCALE)
        _draw_title(draw, lines, large, _LEADING[language], accent)
    else:  # The square crop would be blank.
        middle = (WIDTH * _SCALE / 2, HEIGHT * _SCALE / 2)
        draw.circle(middle, 60 * _SCALE, outline=rings, width=2 * _SCALE)
        draw.circle(middle, 24 * _SCALE, fill=accent)
    png = BytesIO()
    card.reduce(_SCALE).save(png, "PNG")
    return png.getvalue()


def _drawable_text(title: str, font: ImageFont.FreeTypeFont) -> str:
    """Return the title, shortened, without emoji or whatever else the font would draw as a box."""
    box = bytes(font.getmask("\U0010ffff"))
    missing = {letter for letter in set(title) if bytes(font.getmask(letter)) == box}
    kept = "".join(letter for letter in title if letter not in missing | {"\ufe0f", "\u200d"})
    return shorten(one_line(kept), _MAX_TITLE_LENGTH)


def _fit_title(
    text: str, font: ImageFont.FreeTypeFont, leading: float
) -> tuple[int, tuple[str, ...]]:
    """Choose the font size and the lines that best trade large type against good breaks."""
    advances = [font.getlength(letter) / font.size for letter in text]
    choices: list[tuple[float, int, tuple[str, ...]]] = []
    for size in _SIZES:
        smallness = 130 / min(size, 64) - size / 1000
        if choices and smallness > min(choices)[0]:  # Not even flawless lines would win now.
            break
        most_lines = int(_TEXT_HEIGHT / (size * leading))
        if setting := break_lines(text, advances, _TEXT_WIDTH / size, most_lines):
            choices.append((setting.flaws + smallness, size, setting.lines))
    if not choices:
        return _fit_title(shorten(text, len(text) * 3 // 4), font, leading)
    return min(choices)[1:]


def _draw_rings(draw: ImageDraw.ImageDraw, rings: str, accent: str) -> None:
    """Draw the ornamental rings and dots in two corners of the card."""
    for x, y, inward in ((0, HEIGHT, 1), (WIDTH, 0, -1)):
        for radius in range(60, 241, 36):
            draw.circle((x * _SCALE, y * _SCALE), radius * _SCALE, outline=rings, width=2 * _SCALE)
        dot = ((x + inward * 134) * _SCALE, (y - inward * 100) * _SCALE)
        draw.circle(dot, 7 * _SCALE, fill=accent)


def _draw_title(
    draw: ImageDraw.ImageDraw,
    lines: tuple[str, ...],
    font: ImageFont.FreeTypeFont,
    leading: float,
    accent: str,
) -> None:
    """Draw the title's lines in the middle of the card, with a short rule beneath."""
    step = font.size * leading
    middle = WIDTH * _SCALE / 2
    top = ((HEIGHT - 22) * _SCALE - step * len(lines)) / 2
    for row, line in enumerate(lines):
        # These marks fill only half of their square, which would pull the line off centre.
        nudge = (
            font.size * 0.3 * ((line[-1] in "，。、：；！？”）》」】") - (line[0] in "“（《「【"))
        )
        place = (middle + nudge, top + step * (row + 0.5))
        # The font has one weight; a thin outline makes it bold enough for a thumbnail.
        draw.text(place, line, _INK, font, "mm", stroke_width=font.size / 70, stroke_fill=_INK)
    rule = top + step * len(lines) + 18 * _SCALE
    draw.rectangle((middle - 22 * _SCALE, rule, middle + 22 * _SCALE, rule + 4 * _SCALE), accent)
