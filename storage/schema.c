#include "storage/schema.h"

#include <stdlib.h>

uint64_t schema_command_number(const struct schema *schema, const struct command_type *type)
{
    uint64_t number = 0;
    for (; schema->commands[number] != type; number++)
        if (!schema->commands[number])
            abort(); /* the type is missing from the schema */
    return number;
}

const struct command_type *schema_command(const struct schema *schema, uint64_t number)
{
    const struct command_type *const *type = schema->commands;
    for (; *type && number; number--)
        type++;
    return *type;
}

uint64_t schema_job_number(const struct schema *schema, const struct job_type *type)
{
    uint64_t number = 0;
    for (; schema->jobs[number] != type; number++)
        if (!schema->jobs[number])
            abort(); /* the type is missing from the schema */
    return number;
}

const struct job_type *schema_job(const struct schema *schema, uint64_t number)
{
    const struct job_type *const *type = schema->jobs;
    for (; *type && number; number--)
        type++;
    return *type;
}
