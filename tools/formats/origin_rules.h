/* The rules that tell a function's origin from its name and its file: ours, and the user's. */
#ifndef TOOLS_FORMATS_ORIGIN_RULES_H
#define TOOLS_FORMATS_ORIGIN_RULES_H

#include "tools/formats/name_parts.h"

struct origin_rule {
    char *pattern;
    enum code_origin origin;
};

struct origin_rules {
    const struct profile *profile;
    VECTOR(struct origin_rule) known, given;
    bool given_replace_known; /* nothing is own but what they match */
    uint8_t *of_module;
    struct word_map of_package; /* by a name such as "com.acme.*" */
};

/* `patterns` are those of --mine, or NULL. */
void origin_rules_init(struct origin_rules *rules, const struct profile *profile,
                       const char *patterns);
void origin_rules_free(struct origin_rules *rules);

/* Own, a library or the framework. */
enum code_origin origin_by_place(const struct origin_rules *rules, struct shown_function function);

/* The same by our patterns alone. */
enum code_origin origin_by_name(const struct origin_rules *rules, const char *name);

/* What the user's patterns make of that. `file` is its source, or 0. */
enum code_origin origin_corrected(const struct origin_rules *rules, struct shown_function function,
                                  uint32_t file, enum code_origin origin);

#endif
