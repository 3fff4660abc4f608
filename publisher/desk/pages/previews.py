"""An article as WeChat and WordPress will show it, in a frame where no script runs."""

from flask import Blueprint, Response, render_template, url_for
from markupsafe import Markup

from publisher.articles.posts import build_post
from publisher.desk.article_frame import article_page
from publisher.desk.safety import PREVIEW_POLICY
from publisher.desk.site import services
from publisher.domain.articles import Article
from publisher.domain.posts import Post, UploadedImage
from publisher.render.images import embed_images
from publisher.render.wechat import render_wechat_html
from publisher.render.wordpress import render_wordpress_html

page = Blueprint("previews", __name__, url_prefix="/articles/<id:article_id>")


@page.get("/<any(wechat, wordpress):kind>")
def show(article_id: int, kind: str) -> str:
    return article_page("preview", services().store.articles.get(article_id), kind=kind)


@page.get("/revisions/<id:number>/<any(wechat, wordpress):kind>")
def frame(article_id: int, number: int, kind: str) -> Response:
    article = services().store.articles.get(article_id)
    post = build_post(services(), article, number)
    if kind == "wechat":
        body = _wechat_preview_html(article, post)
    else:
        placed = {
            each: UploadedImage(url_for("images.show", image_id=each)) for each in post.images
        }
        body = render_wordpress_html(post, placed)
    html = render_template("article/frame.html", post=post, kind=kind, body=Markup(body))
    return Response(html, headers={"Content-Security-Policy": PREVIEW_POLICY})


def _wechat_preview_html(article: Article, post: Post) -> str:
    """Render a post for WeChat in its account's theme, with embedded images, ready to paste."""
    known = services().home.destinations
    own = [each.destination for each in services().store.deliveries.of_article(article.id)]
    for name in (*own, *known):
        if name in known and known[name].type == "wechat":
            return services().destination(name).html_to_paste(post)
    return render_wechat_html(post, embed_images(post))
