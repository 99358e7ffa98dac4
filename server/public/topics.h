/* What feed readers see of an output: its feeds, and the WebSub hub that pushes them. They have no token, so
 * an output's address is its only key. */
#pragma once

struct request;

/* GET /outputs/{name} */
void topics_get(struct request *request);

/* POST /hub */
void topics_subscribe(struct request *request);
