/* Writes JSON straight into a buffer, building no tree. (jansson reads it.)
 *
 * Each call takes the member's `name`, or NULL for an array's element or the top value. The comma follows
 * from the buffer's last byte: none at its start or after `{`, `[`, `:`, a space or a newline. Output is
 * always valid UTF-8, whatever the input. */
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

/* These write null for an empty string, the instant 0 and the id 0. An id is a string of digits. */
void json_put_optional(struct buffer *out, const char *name, const char *text);
void json_put_time(struct buffer *out, const char *name, int64_t instant);
void json_put_id(struct buffer *out, const char *name, uint64_t id);

/* Text that is JSON already: a value, or with a NULL name also members. */
void json_put_raw(struct buffer *out, const char *name, struct bytes json);
