/* --where and --by. They change the profile itself, so that every view and format obeys them. */
#ifndef TOOLS_REPORT_BY_LABEL_H
#define TOOLS_REPORT_BY_LABEL_H

#include "tools/formats/profile.h"

/* Either may be NULL. */
struct label_choice {
    const char *where; /* KEY=PATTERN, with commas between */
    const char *by;    /* keys with commas between, outermost first */
};

/* Keeps the samples and runtime events that match, then gives each stack a root such as
 * "[endpoint=GET /]" for each key. A key that the profile lacks is an error, which lists what there
 * is. So is a choice that leaves nothing. */
bool choose_by_labels(struct profile *profile, struct label_choice choice, struct error *error);

#endif
