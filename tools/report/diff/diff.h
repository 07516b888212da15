/* What changed between two sides' profiles, in one of several formats. */
#ifndef TOOLS_REPORT_DIFF_DIFF_H
#define TOOLS_REPORT_DIFF_DIFF_H

#include "tools/base/error.h"
#include "tools/formats/profile.h"
#include "tools/report/options.h"

enum diff_format {
    DIFF_TEXT,
    DIFF_JSON,
    DIFF_MARKDOWN,
};

struct diff_options {
    struct report_options samples; /* the filters, `method` and `limit` */
    const char *output;            /* NULL for stdout */
    double threshold;              /* in points, or percent if absolute; negative for none */
    enum diff_format format;
    bool absolute;
    bool by_total;
    bool html; /* the output is a page, and stdout gets the format */
};

struct diff_run {
    char *name;
    struct profile profile;
};

/* At least one run. */
struct diff_side {
    char *name;
    VECTOR(struct diff_run) runs;
};

/* The earlier side comes first. False after an error, and if the threshold is exceeded. */
bool diff(const struct diff_side sides[2], const struct diff_options *options, struct error *error);

#endif
