/* The operator's log: one line on stderr for each thing that happens, as text or JSON. Any thread may
 * write. Values are escaped. Never pass a secret, nor the URL of a feed, hub or webhook, which may hold
 * one.
 *
 *     log_info(log, "poll failed", LOG_NUMBER("feed", id), LOG_TEXT("error", detail));
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
};

struct log {
    enum log_level level;
    bool json;
    struct log_queue *queue; /* NULL: lines go straight to stderr */
};

struct log_field {
    const char *name;
    enum {
        LOG_FIELD_NUMBER,
        LOG_FIELD_TEXT, /* left out when empty */
    } kind;
    const char *text;
    int64_t number;
};

#define LOG_NUMBER(name, value) ((struct log_field){name, LOG_FIELD_NUMBER, NULL, (int64_t)(value)})
#define LOG_TEXT(name, value) ((struct log_field){name, LOG_FIELD_TEXT, value, 0})

/* `fields` ends with one that has no name. */
void log_write(const struct log *log, enum log_level level, const char *event,
               const struct log_field *fields);

#define LOG_AT(log, level, event, ...) log_write(log, level, event, (const struct log_field[]){__VA_ARGS__})
#define log_debug(log, ...) LOG_AT(log, LOG_LEVEL_DEBUG, __VA_ARGS__, {0})
#define log_info(log, ...) LOG_AT(log, LOG_LEVEL_INFO, __VA_ARGS__, {0})
#define log_warn(log, ...) LOG_AT(log, LOG_LEVEL_WARN, __VA_ARGS__, {0})
#define log_error(log, ...) LOG_AT(log, LOG_LEVEL_ERROR, __VA_ARGS__, {0})
