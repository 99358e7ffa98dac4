/* Writes JSON straight into the caller's buffer. This is written by hand because jansson, which reads JSON
 * here, builds a tree first, refuses invalid UTF-8, and cannot embed an item that is stored as JSON
 * already.
 *
 * Each call takes the member's `name`, or NULL for an array's element or the top value. It adds a comma
 * first, unless the buffer is empty or ends in `{`, `[`, `:`, a space or a newline. Output is always valid
 * UTF-8, whatever the input. */
#pragma once

#include "base/buffer.h"

void json_open_object(struct buffer *out, const char *name);
void json_close_object(struct buffer *out);
void json_open_array(struct buffer *out, const char *name);
void json_close_array(struct buffer *out);

void json_put_bytes(struct buffer *out, const char *name, struct bytes text);
void json_put_string(struct buffer *out, const char *name, const char *text);
void json_put_number(struct buffer *out, const char *name, int64_t number);
void json_put_real(struct buffer *out, const char *name, double number);
void json_put_bool(struct buffer *out, const char *name, bool value);
void json_put_null(struct buffer *out, const char *name);

/* These write null for an empty string, and for 0. An id is a string of digits. */
void json_put_optional(struct buffer *out, const char *name, const char *text);
void json_put_optional_number(struct buffer *out, const char *name, int64_t number);
void json_put_time(struct buffer *out, const char *name, int64_t instant);
void json_put_id(struct buffer *out, const char *name, uint64_t id);

/* Text that is JSON already: a value, or with a NULL name also members. */
void json_put_raw(struct buffer *out, const char *name, struct bytes json);

/* Leaves the member out if the text is NULL or "". */
void json_put_unless_empty(struct buffer *out, const char *name, const char *text);
