/* The podcast elements that come several to an episode or a show: persons, transcripts, chapters and ways to
 * give money. Each becomes one JSON object in a list of the draft. */
#pragma once

#include "parser/item/draft.h"

#include <jansson.h>

/* The object that is being written. A zeroed one is ready. */
struct podcast_recorder {
    struct buffer json, value;
    size_t detail; /* where its MEMBER_DETAIL starts; 0 if it has none */
};

void podcast_recorder_free(struct podcast_recorder *recorder);

/* Reads back the lists of an episode's `podcast`, as tidings serves it. */
void podcast_add_lists(struct entry_draft *draft, const json_t *podcast, struct bytes base);
