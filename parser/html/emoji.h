/* Blogs and mail programs replace an emoji by a picture, which only their style sheet makes small. This finds
 * the character again. Any thread may call. */
#pragma once

#include "base/buffer.h"
#include "parser/html/tokenizer.h"

/* Whether an `img` is the picture of an emoji. If so, `characters` is replaced by that emoji. */
bool emoji_of_picture(struct buffer *characters, const struct html_token *image);
