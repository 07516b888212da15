/* What changed between two profiles, as a table, as JSON Lines or as a page. */
#ifndef TOOLS_REPORT_DIFF_DIFF_H
#define TOOLS_REPORT_DIFF_DIFF_H

#include "tools/base/error.h"
#include "tools/formats/profile.h"
#include "tools/report/options.h"

struct diff_options {
    struct report_options samples; /* the filters, `method` and `limit` */
    const char *names[2];          /* of the earlier and the later run */
    const char *output;            /* NULL for stdout */
    double threshold;              /* in points; negative for none */
    bool absolute;
    bool by_total;
    bool json;
    bool html;
};

/* False after an error, and if a method grew by more than the threshold. */
bool diff(const struct profile profiles[2], const struct diff_options *options,
          struct error *error);

#endif
