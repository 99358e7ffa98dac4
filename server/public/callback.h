/* /websub/{token}: where hubs verify, deny and push. */
#pragma once

struct request;

/* GET. */
void callback_verify(struct request *request);

/* POST. It is also called for a body that was too large to read, since the feed must then be polled. */
void callback_push(struct request *request);
