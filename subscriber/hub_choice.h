/* A feed may name several hubs or none, and an admin or a rule may know better. This chooses the hubs at
 * which a feed may be subscribed, and the topic. Pure. */
#pragma once

#include "catalog/feed.h"
#include "catalog/policy.h"

enum {
    HUBS_MAX = 8, /* a feed's further hubs are ignored */
};

struct hub_choices {
    const char *topic;
    const char *hubs[HUBS_MAX]; /* canonical and distinct, the best first */
    size_t count;
};

/* An admin's override beats the rules, and the rules beat discovery. A private feed has none. */
struct hub_choices hub_choose(struct arena *arena, const struct lease_policy *policy,
                              const struct feed *feed);

/* A rule is "PATTERN HUB TOPIC", "PATTERN HUB" (the topic is discovered) or "PATTERN none":
 *
 *     example.com/feed?user={user} https://hub.example/ https://example.com/users/{user}.atom
 *
 * The pattern has no scheme, and its host also matches subdomains. {name} matches part or all of a path
 * segment or query value. The URL may have further parameters, in any order. Fails with ERROR_INVALID. */
bool hub_rule_check(const char *text, struct error *error);

/* A valid rule as commands need it: see url_with_ascii_host(). */
const char *hub_rule_with_ascii_host(struct arena *arena, const char *text);

struct hub_rule_match {
    const char *hub;   /* "" for `none` */
    const char *topic; /* "" if the rule names none */
};

/* The first of the policy's rules, and then of the built-in ones, that fits a canonical URL. */
bool hub_rule_find(struct arena *arena, const struct lease_policy *policy, const char *url,
                   struct hub_rule_match *match);
