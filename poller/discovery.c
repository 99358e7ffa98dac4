#include "poller/discovery.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "parser/feed_links.h"

/* Why an address is worth a request. Addresses are tried in this order. */
enum lead {
    LEAD_GIVEN,
    LEAD_DECLARED,
    LEAD_PAGE_ITSELF, /* a page with links to feeds is also an h-feed, or names a hub */
    LEAD_REFRESH,
    LEAD_ANCHOR,
    LEAD_VAGUE_ANCHOR,
    LEAD_NEARBY_PATH, /* a usual path, below the page's own folder */
    LEAD_USUAL_PATH,
    LEAD_OTHERS_ANCHOR,
    LEAD_PLAIN_HTTP, /* the given address had no scheme */
    LEADS,
};

static const struct {
    enum document_kind expected;
    bool is_guess;
    bool is_site;       /* a page there is the site that was meant, so its usual paths are tried */
    bool after_success; /* a preview tries it even when it has a feed already */
} leads[LEADS] = {
    [LEAD_GIVEN] = {DOCUMENT_ANY, .is_site = true},
    [LEAD_DECLARED] = {DOCUMENT_ANY, .after_success = true},
    [LEAD_PAGE_ITSELF] = {.expected = DOCUMENT_LINK},
    [LEAD_REFRESH] = {DOCUMENT_ANY, .is_site = true},
    [LEAD_ANCHOR] = {DOCUMENT_FEED, .is_guess = true, .after_success = true},
    [LEAD_VAGUE_ANCHOR] = {DOCUMENT_FEED, .is_guess = true, .after_success = true},
    [LEAD_NEARBY_PATH] = {DOCUMENT_FEED, .is_guess = true},
    [LEAD_USUAL_PATH] = {DOCUMENT_FEED, .is_guess = true},
    [LEAD_OTHERS_ANCHOR] = {DOCUMENT_FEED, .is_guess = true},
    [LEAD_PLAIN_HTTP] = {DOCUMENT_ANY, .is_site = true},
};

static const char *const usual_paths[] = {"feed", "feed.xml", "index.xml", "rss.xml", "atom.xml"};

struct candidate {
    const char *url;
    enum lead lead;
    bool done;
};

struct discovery {
    struct arena *arena;
    bool thorough;
    struct candidate *candidates, present;
    size_t count;
    const char **pages; /* the addresses that have served something other than a feed */
    size_t page_count;
    size_t requests;
    bool found, guessed, link_failed;
    struct error error;
    int64_t status;
};

static bool is_read_page(const struct discovery *discovery, const char *url)
{
    for (size_t i = 0; i < discovery->page_count; i++)
        if (string_equal(discovery->pages[i], url))
            return true;
    return false;
}

static void add(struct discovery *discovery, const char *url, enum lead lead)
{
    for (size_t i = 0; lead != LEAD_PAGE_ITSELF && i < discovery->count; i++)
        if (string_equal(discovery->candidates[i].url, url)) {
            discovery->candidates[i].lead = LESSER(discovery->candidates[i].lead, lead);
            return;
        }
    discovery->candidates =
        arena_extend(discovery->arena, discovery->candidates, discovery->count, sizeof(struct candidate));
    discovery->candidates[discovery->count++] = (struct candidate){url, lead, .done = lead == LEAD_GIVEN};
}

struct discovery *discovery_new(struct arena *arena, const struct feed *feed, bool thorough)
{
    struct discovery *discovery = ARENA_NEW(arena, struct discovery, 1);
    *discovery = (struct discovery){arena, thorough, .present = {feed->url, LEAD_GIVEN, .done = true}};
    add(discovery, feed->url, LEAD_GIVEN);
    if (thorough && feed->poll.scheme_guessed && !feed->private)
        add(discovery, arena_format(arena, "http%s", strchr(feed->url, ':')), LEAD_PLAIN_HTTP);
    return discovery;
}

bool discovery_admits(struct discovery *discovery, const char *url)
{
    enum lead lead = discovery->present.lead;
    /* Many sites redirect every unknown path to the page that the search began with. */
    bool admitted = lead == LEAD_GIVEN || (discovery->requests < DISCOVERY_MAX_REQUESTS &&
                                           !(leads[lead].is_guess && is_read_page(discovery, url)));
    discovery->requests += admitted;
    return admitted;
}

enum document_kind discovery_expected(const struct discovery *discovery)
{
    return leads[discovery->present.lead].expected;
}

bool discovery_is_guessing(const struct discovery *discovery)
{
    return leads[discovery->present.lead].is_guess;
}

static enum lead lead_of(enum feed_link_kind kind)
{
    return feed_link_is_declared(kind) ? LEAD_DECLARED
           : kind == LINK_REFRESH      ? LEAD_REFRESH
           : kind == LINK_ANCHOR       ? LEAD_ANCHOR
           : kind == LINK_VAGUE_ANCHOR ? LEAD_VAGUE_ANCHOR
                                       : LEAD_OTHERS_ANCHOR;
}

/* /blog/, /blog and /blog/index.html all give "/blog". */
static struct bytes folder_of(struct bytes path)
{
    size_t last = path.size;
    while (last && path.data[last - 1] != '/')
        last--;
    bool is_file = last == path.size || bytes_find(bytes_skip(path, last), BYTES("."));
    return is_file ? bytes_take(path, last - 1) : path;
}

/* They replace the untried paths of an earlier page, which has only led to this one. */
static void add_usual_paths(struct discovery *discovery, const char *page)
{
    size_t kept = 0;
    for (size_t i = 0; i < discovery->count; i++) {
        struct candidate candidate = discovery->candidates[i];
        if (candidate.done || (candidate.lead != LEAD_NEARBY_PATH && candidate.lead != LEAD_USUAL_PATH))
            discovery->candidates[kept++] = candidate;
    }
    discovery->count = kept;

    struct bytes path = url_split(bytes_of(page)).path, folder = folder_of(path);
    int origin = (int)(path.data - page);
    for (size_t i = 0; i < COUNT_OF(usual_paths); i++) {
        add(discovery, arena_format(discovery->arena, "%.*s/%s", origin, page, usual_paths[i]),
            LEAD_USUAL_PATH);
        if (folder.size)
            add(discovery,
                arena_format(discovery->arena, "%.*s%.*s/%s", origin, page, BYTES_FORMAT(folder),
                             usual_paths[i]),
                LEAD_NEARBY_PATH);
    }
}

static bool is_feed_itself(const struct document_source *page)
{
    struct arena arena = {0};
    struct document_source itself = *page;
    itself.expected = DOCUMENT_LINK;
    bool readable = document_read(&arena, &itself, &(struct document){0}, &(struct error){0});
    arena_free(&arena);
    return readable;
}

/* An anchor may lead to the site's page that lists its feeds. Any other guess that is a page is a miss. */
static bool may_lead_on(const struct discovery *discovery, const char *page)
{
    enum lead lead = discovery->present.lead;
    if (lead == LEAD_ANCHOR || lead == LEAD_VAGUE_ANCHOR)
        return bytes_equal(url_host(page), url_host(discovery->pages[0]));
    return lead == LEAD_GIVEN || (discovery->thorough && leads[lead].expected == DOCUMENT_ANY);
}

void discovery_add_page(struct discovery *discovery, const struct document_source *page,
                        enum document_kind kind)
{
    discovery->pages =
        arena_extend(discovery->arena, discovery->pages, discovery->page_count, sizeof *discovery->pages);
    discovery->pages[discovery->page_count++] = page->url;
    if (!may_lead_on(discovery, page->url))
        return;

    struct feed_links links;
    feed_links_find(discovery->arena, page, &links);
    for (size_t i = 0; i < links.count; i++)
        if (discovery->thorough || (i == 0 && feed_link_is_declared(links.list[i].kind)))
            add(discovery, links.list[i].url, lead_of(links.list[i].kind));
    if (!leads[discovery->present.lead].is_site)
        return;
    if (kind == DOCUMENT_LINK && is_feed_itself(page))
        add(discovery, discovery->present.url, LEAD_PAGE_ITSELF);
    /* Whoever gives /news/rss.xml does not want the site's other feed when that one is broken. */
    if (discovery->thorough && links.is_html && !feed_links_suggests_feed(bytes_of(discovery->present.url)))
        add_usual_paths(discovery, page->url);
}

void discovery_note_failure(struct discovery *discovery, const struct error *error, int64_t status)
{
    enum lead lead = discovery->present.lead;
    struct error *kept = &discovery->error;
    bool is_link = lead == LEAD_DECLARED || lead == LEAD_REFRESH;
    discovery->guessed |= lead == LEAD_USUAL_PATH;
    if (lead == LEAD_GIVEN || (lead == LEAD_PLAIN_HTTP && status && !discovery->status))
        *kept = *error;
    else if (lead == LEAD_PLAIN_HTTP && !discovery->status && !string_equal(kept->detail, error->detail))
        error_set(kept, kept->code, "by https, %s; by http, %s", kept->detail, error->detail);
    else if (is_link && !discovery->link_failed)
        error_set(kept, error->code, "the page %s, but %s",
                  lead == LEAD_DECLARED ? "links to a feed" : "leads to another", error->detail);
    else
        return;
    discovery->link_failed |= lead == LEAD_DECLARED;
    discovery->status = status;
}

void discovery_note_success(struct discovery *discovery)
{
    discovery->found = true;
}

static size_t count_waiting(const struct discovery *discovery, enum lead lead)
{
    size_t count = 0;
    for (size_t i = 0; i < discovery->count; i++)
        count += !discovery->candidates[i].done && discovery->candidates[i].lead == lead;
    return count;
}

/* A page full of dead links must not use up the requests of what is tried after them. */
static size_t requests_to_spare(const struct discovery *discovery, enum lead lead)
{
    if (discovery->found)
        return 0;
    if (lead == LEAD_DECLARED)
        return count_waiting(discovery, LEAD_PAGE_ITSELF);
    if (lead == LEAD_VAGUE_ANCHOR || lead == LEAD_NEARBY_PATH)
        return count_waiting(discovery, LEAD_USUAL_PATH) + (count_waiting(discovery, LEAD_OTHERS_ANCHOR) > 0);
    return 0;
}

const char *discovery_next(struct discovery *discovery)
{
    struct candidate *best = NULL;
    for (size_t i = 0; i < discovery->count; i++) {
        struct candidate *each = &discovery->candidates[i];
        if (!each->done && (!best || each->lead < best->lead) &&
            (!discovery->found || leads[each->lead].after_success) &&
            discovery->requests + requests_to_spare(discovery, each->lead) < DISCOVERY_MAX_REQUESTS)
            best = each;
    }
    if (!best)
        return NULL;
    best->done = true;
    discovery->present = *best;
    return best->url;
}

void discovery_explain(const struct discovery *discovery, struct error *error, int64_t *status)
{
    bool guessed = discovery->guessed && !discovery->link_failed;
    error_set(error, discovery->error.code, "%s%s", discovery->error.detail,
              guessed ? ", and the usual addresses, such as /feed, have none either" : "");
    *status = discovery->status;
}

bool discovery_reached_site(const struct discovery *discovery)
{
    return discovery->page_count > 0;
}
