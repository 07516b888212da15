/* The disassembly of a method with its samples, from the profile alone. */
#ifndef TOOLS_REPORT_ANNOTATE_ANNOTATE_H
#define TOOLS_REPORT_ANNOTATE_ANNOTATE_H

#include "tools/base/error.h"
#include "tools/formats/profile.h"
#include "tools/report/options.h"

/* `options->method` is a substring of the name. `path` is NULL for stdout. */
bool annotate(const struct profile *profile, const struct report_options *options, const char *path,
              struct error *error);

#endif
