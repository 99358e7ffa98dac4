"""What the tests of the console share, besides the fixture `page`."""
from harness import Response, wait_for

PHONE = {"viewport": {"width": 360, "height": 740}}


def sign_in(page, tidings, place="", token=None, url=None, **options):
    page.open(f"{url or tidings.url}/#/{place}", options)
    page.fill("Token", token or tidings.token)
    page.click("Sign in")
    page.see("Sign out")


def shows(page, selector, texts):
    wait_for(lambda: page.texts(selector) == texts)


def updates_to(page, selector, texts):
    """Moves the page's own clock on by one update at a time, but never under a request."""
    def has_updated():
        if page.idle():
            page.hurry(10)
        return page.texts(selector) == texts
    wait_for(has_updated)


def value(page, name):
    return page.evaluate(f"document.querySelector('dialog [name={name}]').value")


def subscriptions(tidings, *fields):
    return [tuple(each[field] for field in fields) for each in tidings.get("/v1/subscriptions")
            .json["subscriptions"]]


def break_feed(tidings, site, source):
    feed = tidings.subscribe(source)
    site.route(source.path, Response(500))
    return tidings.refresh(feed)
