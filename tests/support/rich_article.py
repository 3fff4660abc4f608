"""An article with every kind of block. Model-written, and fictional."""

from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO

from PIL import Image, ImageDraw

from publisher.domain.posts import Content, OutgoingPost, Reference
from publisher.render.images import load_image

CODE = """def price(tokens: int, rate=0.5) -> float:
    # 每百万 Token 的价格, and a comment long enough to need a sideways scroll
    if tokens  <  0:
        raise ValueError("List<String> [gallery]")

    return tokens * rate / 1_000_000"""

MARKDOWN = f"""过去一年，**模型（LLM）**是降价最快的商品[S1]。青禾实验室把 `qh-3` 的价格降到了\
*原来的十分之一*，详见[官方说明](https://example.com/pricing)。

## 价格为什么还在降

> 便宜不是目的，让更多人用得起才是。
>
> ——青禾实验室的发布说明

- **芯片**：同样的电费，算力多了一倍，这一条足够长，所以会折到第二行。
- 缓存命中率提高
  - 前缀缓存
  - ~~结果缓存~~
- 竞争

![三年来的价格](image:CHART "图：每百万 Token 的价格")

### 算一笔账

```python
{CODE}
```

| 模型 | 输入 | 输出 | 上下文 | 备注 |
|---|--:|--:|:-:|---|
| qh-3 | ¥0.50 | ¥2.00 | 128K | 夜间半价，缓存命中的部分另按十分之一计费 |
| Marrow Large | ¥12.00 | ¥48.00 | 200K | 无 |

---

## What a small team should do before it switches models

Cheaper is not always **better value**[S2]. Read \
<https://example.com/a/very/long/address/that/has/no/spaces/in/it/at/all/anywhere> first.

9. Measure a week of real prompts, and keep the slow ones for a second look.
10. Set `AN_EXTREMELY_LONG_VARIABLE_NAME_THAT_CANNOT_FIT_ON_A_PHONE`.

    ```sh
    export RATE=0.5
    ```

#### A small table

| Plan | Seats |
|---|--:|
| Team | 5 |
"""


def chart():
    """Draw a bar chart, as a stored image."""
    canvas = Image.new("RGB", (1200, 560), "#f3f5f7")
    draw = ImageDraw.Draw(canvas)
    for place, height in enumerate((440, 330, 210, 120, 60)):
        draw.rectangle((110 + place * 205, 500 - height, 250 + place * 205, 500), "#5b84a8")
    saved = BytesIO()
    canvas.save(saved, "PNG")
    return load_image(saved.getvalue())


def make_post(markdown, *images, **content):
    """Make a Chinese post from Markdown and its stored images."""
    date, stored = datetime(2026, 3, 2, tzinfo=UTC), {image.id: image for image in images}
    return OutgoingPost(
        "k", Content("大模型再降价", markdown, **content), "zh", date, images=stored
    )


def rich_post():
    """Make the post with every kind of block, two sources and a notice."""
    image = chart()
    post = make_post(MARKDOWN.replace("CHART", image.id), image)
    references = (
        Reference(1, "青禾实验室发布 qh-3", "https://example.com/news/2026/qh-3", "青禾"),
        Reference(2, "The real cost of cheap tokens", "https://example.org/cost", "Marrow"),
    )
    return replace(post, references=references, notice="本文由 AI 辅助写作，经编辑审核。")
