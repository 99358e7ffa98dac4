/* Dates hold words in many languages: months, weekdays, time zones and fillers. This looks them up for
 * date.c. Each function takes one word in lower case. */
#pragma once

#include "parser/date.h"

/* The month, from 1 to 12; 0 if the word names none. */
int date_month_named(struct bytes word);

/* 0 for Sunday to 6, or -1. */
int date_english_weekday(struct bytes word);

bool date_is_weekday(struct bytes word);

/* A word that joins the parts and says nothing: "at", "de", "Uhr", the "th" of "4th". */
bool date_is_filler(struct bytes word);

/* If `text` starts with a zone's name in full, takes that and returns its abbreviation; else empty. */
struct bytes date_take_long_zone(struct bytes *text);

/* Whether the word names a time zone. `offset` is in minutes east of UTC. */
bool date_zone_named(struct bytes word, int *offset);

/* The same for a name whose meaning depends on where the feed is from. */
bool date_local_zone_named(struct bytes word, const struct date_locale *locale, int *offset);

/* Whether a date, in upper or lower case, may name such a zone. Most do not, and need not be read again. */
bool date_mentions_local_zone(struct bytes text);

/* North America's ET, CT, MT and PT, whose offset is that of winter. */
bool date_seasonal_zone_named(struct bytes word, int *offset);
