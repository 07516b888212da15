/* Where the fields of a tracepoint lie in its records, from its format file. */
#ifndef TOOLS_PERF_EVENTS_FIELDS_H
#define TOOLS_PERF_EVENTS_FIELDS_H

#include "tools/base/memory.h"

struct field {
    char *name;
    char *type; /* as declared */
    unsigned offset;
    unsigned size;
    bool is_number; /* and not a string or an array */
    bool is_signed; /* to the kernel's filters */
    /* The arguments of system calls are all stored as unsigned words. For one that is declared
     * signed, this is the size of that type; otherwise 0. */
    unsigned signed_argument_size;
};

struct fields {
    VECTOR(struct field) all;
};

/* False, silently, if it has no format that can be read. The fields are to be freed either way. */
bool fields_load(struct fields *fields, const char *tracepoint);
void fields_free(struct fields *fields);

const struct field *fields_find(const struct fields *fields, const char *name);

/* For an unknown name: the near ones and all there are, to follow a message. The caller frees it.
 */
char *fields_advice(const struct fields *fields, const char *name);

#endif
