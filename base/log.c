#include "base/log.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/log_queue.h"
#include "base/utf8.h"

#include <stdio.h>

static const char *const level_names[] = {"debug", "info", "warn", "error"};

static void add_field(struct buffer *line, const struct log_field *field, bool json)
{
    if (field->kind != LOG_FIELD_NUMBER && string_is_empty(field->text))
        return;
    struct buffer text = {0}, value = {0};
    utf8_add_printable(&text, bytes_of(field->text));

    if (field->kind == LOG_FIELD_NUMBER)
        json_put_number(&value, NULL, field->number);
    else if (json || strpbrk(buffer_string(&text), " \"\\"))
        json_put_bytes(&value, NULL, buffer_bytes(&text));
    else
        buffer_add(&value, buffer_bytes(&text));

    if (json)
        json_put_raw(line, field->name, buffer_bytes(&value));
    else
        buffer_format(line, " %s=%s", field->name, buffer_string(&value));
    buffer_free(&text);
    buffer_free(&value);
}

static void write_line(const struct log *log, enum log_level level, const char *event,
                       const struct log_field *fields)
{
    struct buffer line = {0};
    if (log->json) {
        json_open_object(&line, NULL);
        json_put_time(&line, "time", clock_now());
        json_put_string(&line, "level", level_names[level]);
        json_put_string(&line, "event", event);
    } else {
        clock_format(&line, clock_now());
        buffer_format(&line, " %-5s %s", level_names[level], event);
    }
    for (; fields->name; fields++)
        add_field(&line, fields, log->json);
    buffer_add_string(&line, log->json ? "}\n" : "\n");
    if (log->queue)
        log_queue_add(log->queue, buffer_bytes(&line));
    else
        fwrite(line.data, 1, line.size, stderr);
    buffer_free(&line);
}

void log_write(const struct log *log, enum log_level level, const char *event, const struct log_field *fields)
{
    if (level < log->level)
        return;
    uint64_t dropped = log->queue ? log_queue_take_dropped(log->queue) : 0;
    if (dropped)
        write_line(log, LOG_LEVEL_WARN, "log lines dropped: stderr was not being read",
                   (const struct log_field[]){LOG_NUMBER("lines", dropped), {0}});
    write_line(log, level, event, fields);
}
