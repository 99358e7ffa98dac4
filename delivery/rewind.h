/* For webhooks and the registrations of outputs, what catalog/rewind.h is for feeds. */
#pragma once

#include "storage/jobs.h"

extern const struct job_type rewind_webhooks_job;
