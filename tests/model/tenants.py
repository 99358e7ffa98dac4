"""A subscriber with a token of its own: what it follows, what it has read, and what it is owed."""
from dataclasses import dataclass
from typing import Callable

from harness import Site, Tidings
from harness.tidings import Json

from .publishers import Article, Publication, name_of
from .readers import Chat, Cursor, Stream, Webhook, read_forward

# What the picky webhook may search for, and the colour that passes.
QUERIES = {"red": "red", "blue": "blue", "-red": "blue", "-blue": "red"}


@dataclass
class Following:
    path: str  # of the subscription
    earlier: set[str] | None = None  # the articles that there were when the turn of subscribing ended


class Tenant:
    def __init__(self, name: str, node: Tidings, site: Site, uptime: Callable[[], int | None]) -> None:
        """It begins with nothing, and its readers at the log's end."""
        self.name, self.node = name, node
        token = node.post("/v1/tokens", {"scope": "write", "subscriber": name}).expect(201)
        self.client = client = node.client(token["token"])
        self.following: dict[Publication, Following] = {}
        self.ever_followed: set[Publication] = set()

        head = client.get("/v1/items", limit=1).expect(200)["head"]
        self.pages, self.updates = Cursor(client, head), Cursor(client, head, updates=True)
        self.major_updates = Cursor(client, head, updates=True, minor=False)
        self.stream = Stream(client, self.pages)
        self.webhook, self.picky = Webhook(client, site, uptime), Webhook(client, site, uptime, q="-red")
        self.output: str = client.post("/v1/outputs", {"name": "all"}).expect(201)["urls"]["json"]
        self.chat: Chat | None = None
        self.listing: list[Json] = []  # all that it can read now

        # By the names of articles.
        self.fetched: dict[str, Article] = {}  # as its feed has had them at least
        self.renewed: dict[str, int] = {}  # the day of the latest event
        self.passed: set[str] = set()  # they were listed, but behind its cursor
        self.excused: set[str] = set()  # their subscription or feed has gone: they may come twice, or never
        self.queries: dict[str, set[str]] = {}  # those of the picky webhook in the turn when they came
        self.later_queries: dict[str, set[str]] = {}  # the same, with all that it has had since

        self.query = "-red"
        self._turns_queries = {self.query}
        self._to_excuse: set[Publication] = set()

    def close(self) -> None:
        self.stream.close()
        self.picky.answering.set()
        self.client.disconnect()

    def follow(self, publication: Publication, subscription: Json) -> None:
        self.following[publication] = Following(f"/v1/subscriptions/{subscription['id']}")
        self.ever_followed.add(publication)

    def excuse(self, publication: Publication) -> None:
        """Nothing more is promised about the articles that it has when this turn ends."""
        self._to_excuse.add(publication)

    def note_fetched(self, articles: list[Article]) -> None:
        self.fetched.update({article.name: article for article in articles})

    def set_query(self, query: str) -> None:
        self.client.patch(self.picky.path, {"q": query}).expect(200)
        self.query = query
        for queries in self._turns_queries, *self.later_queries.values():
            queries.add(query)

    def begin_turn(self) -> None:
        self._turns_queries = {self.query}

    def end_turn(self) -> None:
        while self._to_excuse:
            self.excused |= self._to_excuse.pop().names()
        for publication, following in self.following.items():
            if following.earlier is None:
                following.earlier = publication.names()

    def read(self, day: int) -> None:
        """The listing comes first, so that the cursors are past all that is in it."""
        self.listing = read_forward(self.client)[0]
        for name in map(name_of, self.pages.read()):
            self.queries.setdefault(name, set(self._turns_queries))
            self.later_queries.setdefault(name, set(self._turns_queries))
        self.renewed.update(dict.fromkeys(map(name_of, self.updates.read()), day))
        self.major_updates.read()
        self.passed |= set(map(name_of, self.listing)) - set(map(name_of, self.pages.items))

    def news(self) -> set[str]:
        """The articles that were published while it followed them."""
        return {name for publication, following in self.following.items()
                for name in publication.names() - (following.earlier or set())} - self.excused

    def readers(self) -> dict[str, list[Json]]:
        """What each reader of new items has been given."""
        return {"pages": self.pages.items, "stream": self.stream.items, "webhook": self.webhook.items,
                "picky webhook": self.picky.items}
