/* What `jitagent requests` prints. */
#ifndef TOOLS_REPORT_REQUESTS_TABLE_H
#define TOOLS_REPORT_REQUESTS_TABLE_H

#include "tools/formats/profile.h"

struct requests_options {
    const char *output; /* NULL for stdout */
    size_t slowest;     /* how many to list: in all, or in JSON for each endpoint */
    bool is_json;
};

bool report_requests(const struct profile *profile, const struct requests_options *options,
                     struct error *error);

#endif
