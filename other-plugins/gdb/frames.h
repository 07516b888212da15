/* Splits an object's .eh_frame by function, so that each is logged with only its own rules. */
#ifndef OTHER_PLUGINS_GDB_FRAMES_H
#define OTHER_PLUGINS_GDB_FRAMES_H

#include "other-plugins/gdb/list.h"
#include "other-plugins/gdb/object.h"

struct frames {
    struct section_copy section;
    struct list descriptions;
};

void frames_read(struct frames *frames, const struct object *object);
void frames_free(struct frames *frames);

/* A section with just the FDE that starts at `address` and its CIE. */
struct section_copy frames_of_function(const struct frames *frames, uint64_t address);

#endif
