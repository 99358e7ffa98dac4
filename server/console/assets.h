/* The files of assets/, which the script `embed` turns into C at build time. */
#pragma once

#include "base/bytes.h"

struct asset {
    const char *name; /* its path below assets/ */
    struct bytes content;
};

extern const struct asset console_assets[];
extern const size_t console_asset_count;
