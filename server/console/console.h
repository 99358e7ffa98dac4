/* The web console: static files built into the binary, and the figures for its overview. The files hold no
 * data and need no token; the page asks the API like any other client. */
#pragma once

struct request;

/* GET / and GET /console/FILE, where FILE may contain slashes. */
void console_get_file(struct request *request);

/* GET /v1/stats */
void console_get_stats(struct request *request);
