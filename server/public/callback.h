/* /websub/{token}: where hubs verify, deny and push. All three are quick enough for the event loop. */
#pragma once

struct request;

/* GET. */
void callback_verify(struct request *request);

/* POST. It is also called for a body that was too large to read, since the feed must then be polled. */
void callback_push(struct request *request);

/* Before a large body is read, so that strangers cannot fill the memory that bodies share. */
void callback_admit(struct request *request);
