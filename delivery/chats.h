/* The request that each chat takes, for the rows of format.c. A writer reads only the webhook's target and
 * the message's events, and lowers the message's count to the events that it has used. Any thread may call.
 */
#pragma once

#include "delivery/chat_template.h"
#include "delivery/message.h"

void slack_write(struct message *message);
void discord_write(struct message *message);
void ntfy_write(struct message *message);
void matrix_write(struct message *message);
void telegram_write(struct message *message);
void teams_write(struct message *message);
void mattermost_write(struct message *message);
void custom_write(struct message *message);

/* The size of what the service makes of a text. */
chat_measure ntfy_measure, teams_measure;
