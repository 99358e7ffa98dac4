/* Reading and printing the API's JSON. A path names nested members, as in "feed.push.state". What is missing
 * or of another type reads as empty, so that a newer server never crashes an older client. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <jansson.h>

json_t *reply_member(json_t *reply, const char *path);
const char *reply_text(json_t *reply, const char *path);
long long reply_number(json_t *reply, const char *path);

/* The text at `path`, or `otherwise` if that is empty. */
const char *reply_text_or(json_t *reply, const char *path, const char *otherwise);

/* A new object with those of the members that `reply` has. `names` has spaces between them. */
json_t *reply_pick(json_t *reply, const char *names);

/* A feed as messages name it: `Title <url>`. The text lasts as long as `arena`. */
const char *reply_feed_name(struct arena *arena, const char *title, const char *url);

/* Appends `reply` to the JSON array that is open in `out`. */
void reply_write(struct buffer *out, const json_t *reply);

/* Prints `reply` on one line of stdout. */
void reply_print(const json_t *reply);
