/* One change to a process's JIT code, whichever kind of file told of it. */
#ifndef TOOLS_FORMATS_CODE_RECORD_H
#define TOOLS_FORMATS_CODE_RECORD_H

#include "agent/include/jitagent.h"
#include "agent/include/jitagent_log.h"

/* The pointers are into the file, and valid while it is open. */
struct code_record {
    enum jitagent_log_type type;
    uint64_t time;
    uint32_t tid;
    const char *name;

    struct jitagent_log_module module; /* of a module record */
    const char *path;

    struct jitagent_log_code code; /* of a code record */
    const char *tier;
    const struct jitagent_offset *offsets;
    const uint8_t *bytes; /* `code.size` of them, or NULL */
};

#endif
