/* A URL is fetched once, however many subscribe to it. A feed is the state of that work: who reads it,
 * when it is polled, whether a hub pushes it. This is the value and its pure rules; feeds.h stores it.
 * Its strings belong to someone else, and are never NULL if it was read from the store. */
#pragma once

#include "catalog/policy.h"
#include "parser/document.h"

/* The store keeps the numbers of these enums: add at the end. */
enum poll_reason {
    POLL_BLOCKED,
    POLL_NO_READERS,
    POLL_FAILING_YEAR,
    POLL_FAILING_MONTH,
    POLL_BOOSTED,
    POLL_PUSH_FALLBACK,
    POLL_PRO,
    POLL_DORMANT_YEAR,
    POLL_DORMANT_MONTH,
    POLL_ACTIVE,
    POLL_FIXED,
    POLL_REASONS,
};

enum push_state {
    PUSH_NONE,
    PUSH_OFF,
    PUSH_PENDING,
    PUSH_ACTIVE,
    PUSH_SILENT,
    PUSH_DENIED,
    PUSH_FAILED,
    PUSH_STATES,
};

extern const char *const poll_reason_names[POLL_REASONS];
extern const char *const push_state_names[PUSH_STATES];

struct credentials {
    const char *username;
    const char *password;
    const char **headers; /* each "Name: value" */
    size_t header_count;
};

struct feed_readers {
    uint64_t subscriptions; /* tentative ones too */
    uint64_t tentative;
    /* Distinct subscribers that are active; of those, the pro or team ones, and those that boosted it. */
    uint64_t active, pro, boosting;
};

struct poll_plan {
    enum poll_reason reason;
    int64_t interval; /* 0: never */
    int64_t next_at;  /* 0: never */
};

struct feed_poll {
    struct poll_plan plan;
    uint64_t jitter; /* 0 to 999, drawn anew after each poll */

    /* How many refreshes were asked for, and how many are done. While `asked` is ahead, the feed is polled
     * before all others, even without readers. A poll serves the refreshes asked for before it began. */
    uint64_t asked, served;
    int64_t wanted_at;   /* a poll is wanted no later than this */
    int64_t prompted_at; /* when the last poll that a push caused was, or will be, due */
    int64_t retry_at;    /* the feed's own Retry-After; a host's is in the due queue */

    int64_t last_at, last_success_at, failing_since;
    int64_t parsed_at;       /* when a poll last brought a whole document to the store */
    uint64_t crash_failures; /* polls in a row that were failed for crashing the server */
    int64_t last_status;
    enum error_code last_code;
    const char *last_error;

    const char *etag, *last_modified;
    uint64_t body_hash;
    int64_t unconditional_at; /* the last success without validators */
    uint64_t parser; /* the PARSER_VERSION of the last document; a later one reads it again, changed or not */
    int64_t cache_for, ttl; /* from Cache-Control, and from the document */
    uint64_t egress;        /* the egress route to try first */

    const char *permanent_url, *temporary_url;
    int64_t temporary_until;
    const char
        *announced_url; /* where the document says that it has moved; tried first until it serves a feed */
    uint64_t moves;     /* announcements in a row that were followed at once */

    int64_t empty_since; /* when a poll for backfill found no entries; 0 once a poll has found some */

    bool slow;           /* it was never polled, or its last poll took long: see WORK_SLOW_POLL */
    bool backfill;       /* what the next successful poll finds is backfill */
    bool scheme_guessed; /* its URL was given without https, so the search for it may also try http */
    bool digest;         /* its server takes Digest, so the password is not sent before it asks */
    bool accepts_html;   /* its server answers 406 unless Accept names text/html */
};

struct feed_push {
    enum push_state state; /* the lease's, if there is one */
    uint64_t lease;        /* 0: none */
    const char *why_off;   /* a sentence, when the state is PUSH_OFF */

    /* What the last poll discovered, and what an admin put in its place. */
    const char **hubs;
    size_t hub_count;
    const char *topic;
    const char *hub_override, *topic_override;
};

/* The store keeps these numbers. */
enum archive_state {
    ARCHIVE_NONE,
    ARCHIVE_RUNNING,
    ARCHIVE_DONE,
    ARCHIVE_FAILED,
    ARCHIVE_STATES,
};

extern const char *const archive_state_names[ARCHIVE_STATES];

/* The latest walk through its older pages: see feed_archive.h. */
struct feed_archive {
    enum archive_state state;
    uint64_t pages; /* read so far, not counting the feed's own document */
    const char *last_error;

    uint64_t ticket; /* of the refresh that it begins with */
    const char *url; /* the page to read next; "" before that refresh is served, and after the end */
    int64_t due_at;
    uint64_t failures; /* at that page */
    uint64_t turn;     /* grows with each request for a page, so that a late report can be told */
};

/* What changes with every item. It is stored apart, so that a push leaves the rest of the feed alone. */
struct feed_activity {
    uint64_t items;
    int64_t bytes;        /* of their compressed bodies */
    int64_t last_new_at;  /* for backfill, by the entry's own date */
    int64_t last_push_at; /* the last valid one */
    int64_t newest_date;  /* of the newest item */
    int64_t usual_gap;    /* a moving mean of the time between items; 0 until there are two */
};

/* What a merged feed's job is doing (items/handover.h). The store keeps these numbers. */
enum handover_kind {
    HANDOVER_NONE,
    HANDOVER_MERGING,
    HANDOVER_UNDOING,
    HANDOVER_KINDS,
};

struct feed {
    uint64_t id;
    const char *url;         /* canonical */
    enum document_kind kind; /* DOCUMENT_ANY until a poll has succeeded */
    int64_t created_at;
    uint64_t merged_into;
    enum handover_kind handover;
    bool listed;            /* a subscription to it was confirmed once; until then the API does not show it */
    bool blocked;           /* by a rule for its domain */
    bool private;           /* it belongs to one subscriber */
    int64_t fixed_interval; /* an admin's, in place of the schedule's; or 0 */
    bool has_keep;          /* an admin has set `keep` in place of keep-days */
    int64_t keep;           /* 0: for ever */
    bool failure_is_announced; /* by an event, and its recovery is not yet */
    bool move_is_indexed;      /* `poll.permanent_url` leads to it in the index of URLs */
    struct credentials credentials;
    struct feed_readers readers;
    struct feed_poll poll;
    struct feed_push push;
    struct feed_archive archive;
    struct feed_activity activity;
};

/* Where a poll at `now` goes first: a remembered redirect, else the feed's own URL. */
const char *feed_fetch_url(const struct feed *feed, int64_t now);

/* The same, but for a refresh, which does not trust a temporary redirect. */
const char *feed_permanent_url(const struct feed *feed);

/* Whether the canonical URL is its own, or one that its polls are known to be redirected to. */
bool feed_has_address(const struct feed *feed, const char *url);

/* The host whose limits its next poll waits for. */
struct bytes feed_host(const struct feed *feed);

/* A document of its own has reached the store. */
bool feed_was_read(const struct feed *feed);

/* It has been fetched, and is kept up to date for a confirmed subscription. */
bool feed_is_followed(const struct feed *feed);

/* A refresh or a tentative subscription waits for its next poll. */
bool feed_is_asked_for(const struct feed *feed);

/* Brings the next poll forward to `when`, unless it is wanted sooner already. */
void feed_want_poll(struct feed *feed, int64_t when);

/* The next poll must bring the whole document, changed or not. */
void feed_forget_validators(struct feed *feed);

/* A push asks for a poll: at once, or when the gap since the last such poll has passed. */
void feed_prompt_poll(const struct poll_policy *policy, struct feed *feed, int64_t now);

/* Learns the feed's rhythm from a new item. `published` may be DATE_ABSENT. */
void feed_note_item(struct feed_activity *activity, int64_t published, bool backfill, int64_t now);

bool credentials_are_set(const struct credentials *credentials);
bool credentials_equal(const struct credentials *a, const struct credentials *b);
