/* What the instructions of one of CoreCLR's stubs tell of it. */
#ifndef TOOLS_ARCH_STUB_H
#define TOOLS_ARCH_STUB_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LONGEST_STUB = 128
};

struct stub {
    const char *kind;    /* as users read it; NULL for code that is not recognised */
    uint64_t target;     /* where it leads, if that is always the same method; or 0 */
    bool target_is_slot; /* `target` is the address of a word that holds the target */
    bool is_reused;      /* its memory may soon serve another method */
};

#endif
