/* Made-up articles that cost a parser, a compressor and a search index about what real ones do: words drawn
 * by Zipf's law, in HTML with links, pictures, entities and markup that must be removed. The same seed gives
 * the same text, and every seed has the same vocabulary. */
#pragma once

#include "base/buffer.h"

#define TEXT_WORDS 50000
/* An entry's id goes on with SEED:NUMBER. */
#define TEXT_ID_PREFIX "tag:bench.example,2026:"

struct text;

struct text *text_new(uint64_t seed);
void text_free(struct text *text);

/* Rank 0 is the commonest. */
struct bytes text_word(const struct text *text, size_t rank);
uint64_t text_between(struct text *text, uint64_t least, uint64_t most);

/* An Atom document is a head, entries of about `size` bytes each, and a foot. */
void text_add_head(struct text *text, struct buffer *out, size_t site);
void text_add_entry(struct text *text, struct buffer *out, size_t site, uint64_t number, size_t size);
void text_add_foot(struct buffer *out);
