/* Chooses the samples of a report. A filter that matches nothing is an error, which lists what
 * the profile does have. */
#ifndef TOOLS_REPORT_FILTER_H
#define TOOLS_REPORT_FILTER_H

#include "tools/base/error.h"
#include "tools/formats/profile.h"
#include "tools/report/options.h"

/* A flag for each of the profile's threads, for the caller to free; NULL after an error. */
bool *choose_threads(const struct profile *profile, const struct report_options *options,
                     struct error *error);

/* The samples of different events are never added up, so there is always exactly one. */
bool choose_event(const struct profile *profile, const struct report_options *options,
                  uint16_t *event, struct error *error);

#endif
