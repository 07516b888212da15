/* The report stage: a profile in, one format out. */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include "tools/base/error.h"
#include "tools/formats/profile.h"
#include "tools/report/options.h"

/* The formats' names, ending with NULL. */
const char *const *report_formats(void);

/* The format that the extension of `path` asks for; 0, the default, if none does or it is NULL.
 * With one, `stem_length` is set to the length of the path without it, unless that is NULL. */
size_t report_format_for(const char *path, size_t *stem_length);

/* `format` is an index into them, and `path` is NULL for stdout. */
bool report(const struct profile *profile, struct report_options options, size_t format,
            const char *path, struct error *error);

/* Whether the format has an extension, and so can be given to `report_into`. */
bool report_format_has_files(size_t format);

/* Writes everything that was recorded: a file for each view and event, such as cpu.pb.gz, or just
 * one if the format holds them all. */
bool report_into(const struct profile *profile, struct report_options options, size_t format,
                 const char *directory, struct error *error);

/* The summary, on stderr. `trace` is as in the options. */
void report_summary(const struct profile *profile, const char *trace, struct error *error);

#endif
