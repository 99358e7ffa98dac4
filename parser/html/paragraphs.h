/* Pipelines and chats want an item's content without tags, but with its paragraphs. Pure. */
#pragma once

#include "base/buffer.h"

/* Adds sanitised HTML as plain text. An empty line separates paragraphs. A list's items and a table's rows
 * get a line each, and preformatted text keeps its white space. */
void html_add_paragraphs(struct buffer *out, struct bytes html);
