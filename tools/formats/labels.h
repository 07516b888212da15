/* What a thread worked for when it was sampled. A set of labels is a node of the profile's
 * `label_sets`: its label is the string "KEY=VALUE", and its parent is the rest of the set.
 * Set 0 is empty. */
#ifndef TOOLS_FORMATS_LABELS_H
#define TOOLS_FORMATS_LABELS_H

#include "tools/formats/profile.h"

/* Keys that mean something to the tools. */
#define LABEL_ENDPOINT "endpoint"
#define LABEL_REQUEST "request"
#define LABEL_TRACE "trace_id"
#define LABEL_SPAN "span_id"

/* The set with one more label, which hides any earlier value. `key` has no '='. */
uint32_t labels_with(struct profile *profile, uint32_t set, const char *key, const char *value);

/* NULL if the set lacks the key. Valid until the profile gets another string. */
const char *labels_value(const struct profile *profile, uint32_t set, const char *key);

/* The set of a moment whose labels were lost. In it, and in what is added to it, a key that is
 * lacking may have had any value. */
uint32_t labels_unknown(struct profile *profile);
bool labels_are_unknown(const struct profile *profile, uint32_t set);

/* The value, or for a key that is lacking "(unknown)", "(no request)" or "(none)". */
const char *labels_shown_value(const struct profile *profile, uint32_t set, const char *key);

/* Adds the key of every label in the profile. */
void labels_list_keys(const struct profile *profile, struct strings *keys);

#endif
