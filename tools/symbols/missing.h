/* The modules of a profile whose symbols a server might have. */
#ifndef TOOLS_SYMBOLS_MISSING_H
#define TOOLS_SYMBOLS_MISSING_H

#include "tools/formats/profile.h"

/* Borrows the profile's strings. */
struct missing_module {
    const char *name;
    const char *build_id;
    bool needs_binary; /* its frames are offsets, because the merge could not read it */
};

struct missing_symbols {
    VECTOR(struct missing_module) modules;
    double time_percent;      /* of the CPU samples, those that end in them */
    const char *maker_server; /* where a runtime's maker publishes some of them, or NULL */
};

/* The caller frees the vector. */
struct missing_symbols find_missing_symbols(const struct profile *profile);

#endif
