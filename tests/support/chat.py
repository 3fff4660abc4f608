"""A chat group that receives the harness's messages."""

from datetime import datetime, time, timedelta

from publisher.actions.notifications import send_news

DESK = "https://desk.example.com/team"
TOKEN = "0123456789abcdef0123456789abcdef"


class ChatGroup:
    """A chat group behind a webhook, and the harness that writes to it."""

    def __init__(self, harness, path=f"/hook/{TOKEN}"):
        self.harness, self.received, self.answer = harness, [], lambda: "ok"
        self.url = harness.site.serve(path, self._receive).replace("http:", "json:")
        zone = harness.services.zone
        wednesday = harness.services.today + timedelta(days=9 - harness.services.today.weekday())
        harness.clock_offset = datetime.combine(wednesday, time(10), zone) - harness.clock()

    def _receive(self, request):
        answer = self.answer()
        if answer == "ok":
            self.received.append("{title}\n{message}".format(**request.json()))
        return answer

    def join(self, **settings):
        self.harness.home.settings(**{"notify": self.url, "desk": {"public_url": DESK}} | settings)
        self.harness.reopen()
        assert self.news() == []

    def send(self):
        services = self.harness.home.services(self.harness.clock)  # as after a restart
        return send_news(services, [services.home.workflow()])

    def news(self):
        before = len(self.received)
        self.failures = self.send()
        return self.received[before:]
