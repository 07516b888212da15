/* Splits an object's .eh_frame by function, so that each is logged with only its own rules. */
#ifndef GDB_PLUGIN_FRAMES_H
#define GDB_PLUGIN_FRAMES_H

#include "gdb-plugin/list.h"
#include "gdb-plugin/object.h"

struct frames {
    struct section_copy section;
    struct list descriptions;
};

void frames_read(struct frames *frames, const struct object *object);
void frames_free(struct frames *frames);

/* A section with just the FDE that starts at `address` and its CIE. */
struct section_copy frames_of_function(const struct frames *frames, uint64_t address);

#endif
