"""A simulated publication, whose true reads are known, and the ways in which they are reported.

Two workflows share a WeChat account, and one also has a blog. Titles are model-written. Nothing
here uses the product's idea of which row is which post: a figure's last two digits tell.
"""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from sqlalchemy import delete, func, insert, select

from publisher.actions import drafts
from publisher.actions.derived_readings import refresh_readings
from publisher.actions.read_log import list_imports
from publisher.actions.read_questions import accept_question, decline_question, list_questions
from publisher.actions.read_syncs import sync_read_counts
from publisher.actions.sent_drafts import request_draft_refresh
from publisher.actions.typed_reads import set_reads
from publisher.app import Services
from publisher.domain.observations import Origin
from publisher.domain.posts import Content
from publisher.domain.readings import ReadsRow
from publisher.memory.digest import build_memory_digest
from publisher.readership.contract import PostCounts
from publisher.storage import tables
from tests.support.editor import EditorActions
from tests.support.plugins import add_plugin, reopen
from tests.support.readership import ReadershipActions, import_reads

SITES = {"daily": ("mp", "blog"), "weekly": ("mp",)}
COLUMN = "码头早报"  # the title of several posts
_BLOG = """
@destination
class Blog:
    def create(self, post): return str(sum(map(ord, post.title)))
    def release(self, id, post): return "{url}/posts/" + id
"""


def use_blog_and_wechat(harness, wechat):
    """Give the daily workflow a WeChat account and a blog, which takes posts with no server."""
    wechat.clock = harness.clock
    add_plugin(harness.home, "blog", _BLOG.format(url=harness.site.url))
    harness.home.settings(destinations={"mp": wechat.settings(), "blog": {"type": "blog"}})
    harness.home.workflow("weekly", sources=[harness.news.url], destinations=["mp"])
    reopen(harness)
    ReadershipActions(harness).move_to_noon()


@dataclass(frozen=True)
class TruePost:
    """A post as it really is."""

    number: int  # the last two digits of each of its figures
    destination: str
    titles: tuple[str, ...]  # the one that it went out with last
    published: date
    post_id: str
    url: str
    in_doubt: bool  # nothing but an editor can tell whether it is one of our articles
    article_id: int | None = None
    workflow: str | None = None  # that wrote it

    def reads_by(self, day):
        age = (day - self.published).days
        return 100 * ((3 + self.number * 7 % 23) * 30 * (age + 1) // (age + 4) + age) + self.number


@dataclass(frozen=True)
class Sync:
    """The destination's own statistics, with ids and each day's total."""

    workflow: str
    destination: str
    posts: tuple[TruePost, ...]
    day: date

    def bring(self, audience):
        counts = [
            PostCounts(
                ReadsRow(
                    post.titles[-1],
                    post.url,
                    post.published,
                    post.reads_by(self.day),
                    shares=post.reads_by(self.day) // 100,
                    counted_on=self.day,
                ),
                post.post_id,
                {day: post.reads_by(day) for day in _days_between(post.published, self.day)},
            )
            for post in self.posts
        ]
        services = WithStatistics(**vars(audience.services), counts={self.destination: counts})
        sync_read_counts(services, self.workflow)


@dataclass(frozen=True)
class File:
    """A sheet of one destination's reads, with what people leave out of one or get wrong."""

    workflow: str
    destination: str
    posts: tuple[TruePost, ...]
    day: date
    names_destination: bool = True
    has_links: bool = True
    has_day_counted: bool = False
    days_off: int | None = 0  # None if it has no dates
    first_titles: bool = False

    def bring(self, audience):
        rows = [
            ReadsRow(
                post.titles[0 if self.first_titles else -1],
                post.url if self.has_links else None,
                None if self.days_off is None else post.published + timedelta(self.days_off),
                post.reads_by(self.day),
                likes=post.reads_by(self.day) // 200,
                counted_on=self.day if self.has_day_counted else None,
            )
            for post in self.posts
        ]
        destination = self.destination if self.names_destination else None
        options = {"destination": destination, "file_name": self.destination}
        import_reads(audience.services, self.workflow, rows, **options)


@dataclass(frozen=True)
class Typed:
    """One article's reads, typed in."""

    workflow: str
    destination: str
    posts: tuple[TruePost]
    day: date

    def bring(self, audience):
        [post] = self.posts
        set_reads(
            audience.services, post.article_id, str(post.reads_by(self.day)), self.destination
        )


@dataclass(frozen=True)
class Wait:
    days: int

    def bring(self, audience):
        audience.harness.clock_offset += timedelta(self.days)
        refresh_readings(audience.services)


@dataclass(frozen=True)
class Answer:
    """The editor answers one question, if there is any, and truthfully."""

    place: int = 0

    def bring(self, audience):
        if questions := list_questions(audience.services):
            questions.sort(key=lambda each: (each.workflow, each.kind, each.reading.reads))
            audience.answer(questions[self.place % len(questions)])


def _days_between(first, last):
    return [first + timedelta(days) for days in range(min((last - first).days, 30))]


@dataclass(frozen=True)
class _Statistics:
    counts: list

    def count(self, since, live):
        return iter(self.counts)


@dataclass(frozen=True)
class WithStatistics(Services):
    """Stands in for the destinations' statistics, so that one sync can be given again."""

    counts: dict = field(default_factory=dict)

    def has_readership(self, destination):
        return destination in self.counts

    def readership(self, destination):
        return _Statistics(self.counts[destination])


def count_true_reads(events):
    """Return each workflow's highest figure for each post, but for other workflows' articles."""
    totals = {}
    for event in events:
        for post in getattr(event, "posts", ()):
            if post.workflow in (None, event.workflow):
                key = event.workflow, post.destination, post.article_id or 0, post.number
                totals[key] = max(totals.get(key, 0), post.reads_by(event.day))
    return sorted((*key[:-1], reads) for key, reads in totals.items())


class Audience:
    """Publishes the posts, and then plays events on a database that it can put back."""

    def __init__(self, harness, wechat):
        self.harness, self.wechat, self.posts = harness, wechat, []
        use_blog_and_wechat(harness, wechat)
        self._add_history("灯塔看守人退休了", "渔市搬到新码头")
        self._publish("daily", "港口的渡轮改用水翼")
        harness.clock_offset += timedelta(200)  # Recent posts are derived again at every change.
        self._add_history("海堤加高半米")
        self._publish("weekly", "一周港口要闻")
        self._publish("daily", "气象模型向学校开放", sent_as="气象模型向全市中学开放")
        self._publish("weekly", "果园机器人的第一次收获", sent_as="果园机器人迎来第一次收获")
        self._publish("daily", "Why Fennel dropped its collector", known_sent=False)
        self._add_post("mp", ("潮汐电站并网",), in_doubt=True)
        drafts.add(self.services, "daily", Content("潮汐电站并网之后", "从未发出。\n"), "mei")
        harness.work()
        harness.clock_offset += timedelta(8)
        # Only WordPress says which host its posts are on. Nothing more is sent to it.
        blog = {"type": "wordpress", "url": harness.site.url, "user": "mei", "password": "unused"}
        harness.home.settings(destinations={"mp": wechat.settings(), "blog": blog})
        (harness.home.path / "plugins" / "blog.py").unlink()
        harness.reopen()
        request_draft_refresh(self.services)  # WeChat's drafts now link to the blog.
        harness.work()
        self.today, self._clock_offset = self.services.today, harness.clock_offset
        self._saved = self._read_tables()

    @property
    def services(self):
        return self.harness.services

    def _add_post(self, destination, titles, days_ago=0, post_id=None, in_doubt=False, **ours):
        number = len(self.posts) + 1
        if destination == "mp":
            post_id = f"{9000 + number}_1"
            url = f"https://mp.weixin.qq.com/s?__biz=MzA=&mid={9000 + number}&idx=1&sn=7a"
        else:
            post_id = post_id or str(number)
            url = f"{self.harness.site.url}/posts/{post_id}"
        day = self.services.today - timedelta(days_ago)
        self.posts.append(
            TruePost(number, destination, titles, day, post_id, url, in_doubt, **ours)
        )

    def _add_history(self, *titles):
        """Add posts of two days ago, which were written elsewhere, to both destinations."""
        for title in titles:
            self._add_post("mp", (f"{title}！", title), 2)
            self._add_post("blog", (title,), 2)
        self._add_post("mp", (COLUMN,), 7)

    def _publish(self, workflow, title, sent_as=None, known_sent=True):
        harness, editor = self.harness, EditorActions(self.harness)
        article = drafts.add(
            self.services, workflow, Content(title, f"{title}\n"), "mei"
        ).article_id
        harness.work()
        editor.approve(article, accept_flags=True)
        ours = {"article_id": article, "workflow": workflow}
        if known_sent:
            self.wechat.send(self.wechat.place_of(title)[0])
            editor.look(article)
        self._add_post("mp", (title, sent_as or title), in_doubt=bool(sent_as), **ours)
        if on_blog := harness.deliveries(article).get("blog"):
            self._add_post("blog", (title,), post_id=on_blog.remote.id, **ours)
        harness.clock_offset += timedelta(1)

    def _read_tables(self):
        with self.harness.store.database.connect() as connection:
            return {
                table: [dict(row) for row in connection.execute(select(table)).mappings()]
                for table in tables.metadata.sorted_tables
            }

    def start_again(self):
        """Put the database and the clock back to before any reads came in."""
        self.harness.clock_offset = self._clock_offset
        with self.harness.store.database.write() as connection:
            for table in reversed(self._saved):
                connection.execute(delete(table))
            for table, rows in self._saved.items():
                if rows:
                    connection.execute(insert(table), rows)

    def play(self, *events):
        for event in events:
            event.bring(self)
            self.harness.work()

    def list_entries(self):
        """Return the id of every import and decision."""
        return {each.id for each in list_imports(self.services, origins=list(Origin), limit=999)}

    def find_post(self, reading):
        return self.posts[reading.reads % 100 - 1]

    def answer(self, question):
        """Answer as an editor does who knows which post each figure is of."""
        post, choice = self.find_post(question.reading), None
        if question.kind == "destination":
            choice = {"destination": question.entry.name}  # The editor knows the file by its name.
        elif post.article_id in [each.id for each in question.articles]:
            choice = {"article_id": post.article_id}
        elif twins := [each for each in question.twins if self.find_post(each) == post]:
            choice = {"twin_id": twins[0].id}
        if choice:
            accept_question(self.services, question.id, "mei", **choice)
        else:
            decline_question(self.services, question.id, "mei")

    def answer_all(self):
        for _ in range(60):
            if not list_questions(self.services):
                return
            self.play(Answer())
        raise AssertionError(f"answers do not end the questions: {list_questions(self.services)}")

    def _list_results(self):
        return [
            (workflow, result)
            for workflow in SITES
            for result in self.harness.store.reports.results(workflow, None)
        ]

    def totals(self):
        """Return what the reports count, as `count_true_reads` does."""
        found = self._list_results()
        return sorted((name, r.destination, r.article_id or 0, r.reads) for name, r in found)

    def describe(self, *, any_order=False):
        """Return all that readership shows or causes, as a set of lines without ids.

        `any_order` leaves out what rightly depends on which file came last: the offer of its lower
        figures as a correction, and which file a post's destination is asked about with.
        """
        questions = list_questions(self.services)
        if any_order:
            questions = [
                replace(question, readings=[reading])
                for question in questions
                for reading in question.readings
                if question.kind != "lower"
            ]
        store, zone = self.harness.store, self.services.zone
        shown = tables.deliveries.c["article_id", "destination", "status", "url", "closed"]
        day = func.date(tables.deliveries.c.live_at)
        return {
            f"totals {self.totals()}",
            *(f"{name} {replace(result, id=0)}" for name, result in self._list_results()),
            *map(_describe_question, questions),
            *(f"{name} {build_memory_digest(store, name, zone)}" for name in SITES),
            *(f"delivery {row}" for row in store.database.rows(select(*shown, day))),
        }


def _describe_question(question):
    posts = sorted(f"{r.destination} {r.title} {r.reads} {r.lower}" for r in question.readings)
    options = [each.id for each in question.articles], [each.reads for each in question.twins]
    return f"question: {question.workflow} {question.kind} {posts} {options}"
