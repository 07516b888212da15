/* The rows of an object's .debug_line, in DWARF 2 to 5. A damaged unit gives what it has. */
#ifndef OTHER_PLUGINS_GDB_LINES_H
#define OTHER_PLUGINS_GDB_LINES_H

#include "other-plugins/gdb/list.h"
#include "other-plugins/gdb/object.h"

struct line_row {
    uint64_t address;
    const char *file;
    uint32_t line;
    uint32_t order; /* of two rows at one address, the later one counts */
};

/* All zeros has no rows. */
struct lines {
    struct list rows;  /* struct line_row, by address */
    struct list paths; /* char *; the rows point at them */
};

void lines_read(struct lines *lines, const struct object *object);
void lines_free(struct lines *lines);

#endif
