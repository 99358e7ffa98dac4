/* A chat takes short messages, and reads some characters as markup or as a call to everyone. This fills a
 * webhook's template for as many events as fit in one message, so that what feeds wrote stays plain text. Any
 * thread may call. */
#pragma once

#include "delivery/message.h"

enum {
    MAX_TEMPLATE = 1000, /* bytes, which every chat has room for */
};

/* Fails with ERROR_INVALID, and names the placeholder that it does not know. */
bool chat_check_template(const char *template, struct error *error);

/* Lowers the message's count to the events that the text holds, which are at least one. */
struct bytes chat_text(struct message *message);

/* The event's link, in ASCII and with nothing in it that would end a link in a chat. "" if it has none. */
const char *chat_link(struct arena *arena, struct stored_value event);
