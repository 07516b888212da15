/* Charges weights to the innermost of the program's own methods on each stack. */
#ifndef TOOLS_REPORT_OWN_METHODS_H
#define TOOLS_REPORT_OWN_METHODS_H

#include "tools/report/view.h"

struct own_method {
    uint64_t weight;
    uint64_t line_weight;
    uint32_t name;     /* a string of the profile */
    uint32_t position; /* of its heaviest line, or 0 */
};

struct own_methods {
    VECTOR(struct own_method) heaviest_first;
    uint64_t total; /* of those */
};

/* The weight of the chosen threads' samples of `event` at each node of the profile's stacks, for
 * the caller to free. */
uint64_t *weigh_stacks(const struct view *view, uint16_t event);

/* `weights` has one for each node, and is used up. */
struct own_methods rank_own_methods(const struct profile *profile, uint64_t *weights);

/* Adds "File.cs:12" or nothing. */
void add_own_place(struct text *text, const struct profile *profile,
                   const struct own_method *method);

#endif
