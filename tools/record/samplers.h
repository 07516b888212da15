/* The table of samplers, and the choice among them. */
#ifndef TOOLS_RECORD_SAMPLERS_H
#define TOOLS_RECORD_SAMPLERS_H

#include "common/text.h"
#include "tools/base/error.h"
#include "tools/record/sampler/sampler.h"

/* NULL if there is none. */
const struct sampler_kind *sampler_named(const char *name);

/* Goes on with a list that has a first item: ", perf or timer". */
void sampler_list_names(struct text *names);

/* The best that the machine allows; it says so if a better one was refused. `perf_option` is an
 * option that was given and needs perf_event, such as "-a"; or NULL. */
const struct sampler_kind *sampler_choose(const char *perf_option, struct error *error);

#endif
