#include "server/api/common.h"

#include "base/json.h"
#include "base/url/url.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <utf8proc.h>

struct list_page page_open(struct request *request, const char *name)
{
    struct list_page page = {request, .room = argument_number(request, "limit", 1, MAX_PAGE, DEFAULT_PAGE)};
    const char *after = argument_text(request, "after", MAX_NAME);
    if (after && !bytes_to_number(bytes_of(after), &page.after))
        request_fail(request, ERROR_INVALID, "\"after\" must be the \"next\" of an earlier page");
    json_open_object(&request->out, NULL);
    json_open_array(&request->out, name);
    return page;
}

bool page_admits(struct list_page *page, uint64_t position)
{
    page->more = !page->room;
    if (page->more || page->request->error.code)
        return false;
    page->room--;
    page->last = position;
    return true;
}

void page_close(struct list_page *page)
{
    struct buffer *out = &page->request->out;
    json_close_array(out);
    json_put_id(out, "next", page->more ? page->last : 0);
    json_close_object(out);
}

void answer_no_content(void *context, const struct outcome *outcome)
{
    if (outcome->error.code)
        reply_error(context, &outcome->error);
    else
        reply_empty(context, 204);
}

void continue_if_applied(struct request *request, const struct outcome *outcome, request_handler *next)
{
    if (outcome->error.code)
        reply_error(request, &outcome->error);
    else
        request_continue(request, POOL_URGENT, next);
}

bool request_is_admin(const struct request *request)
{
    return request->access.scope == SCOPE_ADMIN && !request->access.subscriber;
}

bool request_owns(const struct request *request, uint64_t token)
{
    return request_is_admin(request) || token == request->access.token;
}

const char *field_name(struct request *request)
{
    const char *name = field_text(request, "name", MAX_NAME);
    if (name && (!*name || has_control_characters(name)))
        request_fail(request, ERROR_INVALID, "`name` has 1 to %d bytes and no control characters", MAX_NAME);
    return name;
}

bool has_control_characters(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            return true;
    return false;
}

/* Clients resolve "." and ".." in a path, so /v1/subscribers/{name} could not reach those. */
const char *check_subscriber_name(struct request *request, const char *name)
{
    if (name && (!*name || strlen(name) > MAX_NAME || has_control_characters(name) ||
                 string_equal(name, ".") || string_equal(name, "..")))
        request_fail(request, ERROR_INVALID,
                     "a subscriber's name has 1 to %d bytes and no control characters, and is not . or ..",
                     MAX_NAME);
    return name;
}

const char *subscribing_for(struct request *request, const char *named)
{
    if (!named && !request->access.subscriber)
        named = DEFAULT_SUBSCRIBER;
    return request_subscriber(request, check_subscriber_name(request, named));
}

const char *argument_url(struct request *request, const char *name)
{
    const char *text = argument_text(request, name, URL_MAX_SIZE);
    struct url_address address;
    struct error fault;
    if (!text || request->error.code)
        return NULL;
    if (url_canonical(&request->arena, bytes_of(text), &address, &fault))
        return address.url;
    request_fail(request, ERROR_INVALID, "\"%s\": %s", name, fault.detail);
    return NULL;
}

static int compare_ids(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void sort_ids(uint64_t *ids, size_t count)
{
    if (count)
        qsort(ids, count, sizeof *ids, compare_ids);
}

struct bytes fold_case(struct buffer *out, const char *string)
{
    out->size = 0;
    for (struct bytes text = bytes_of(string); text.size;) {
        uint32_t code_point;
        size_t size = *text.data & 0x80 ? utf8_decode(text, &code_point) : 0;
        if (size)
            utf8_encode(out, (uint32_t)utf8proc_tolower((int32_t)code_point));
        else
            buffer_add_char(out, ascii_lower(*text.data));
        text = bytes_skip(text, size ? size : 1);
    }
    return buffer_bytes(out);
}
