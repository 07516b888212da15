/* The tables that follow the lines of a code load in the log. Each has a 32-bit tag and a 32-bit
 * size, at no particular alignment, and readers pass over tags that they do not know. */
#ifndef COMMON_CODE_EXTRAS_H
#define COMMON_CODE_EXTRAS_H

#include "common/cursor.h"

enum extra_tag {
    EXTRA_FUNCTIONS = 1, /* the name and the file of each, terminated */
    EXTRA_FRAMES,        /* struct jitagent_frame */
    EXTRA_SPANS,         /* struct jitagent_span */
    EXTRA_UNWIND_RULES,  /* struct jitagent_unwind_rule */
    EXTRA_EH_FRAME,      /* 64 bits of its address, then the section */
    EXTRA_INTERPRETER,   /* struct jitagent_interpreter */
    EXTRA_DEFINITIONS,   /* struct jitagent_definition */
    EXTRA_TAG_COUNT,
};

/* Empty if there is no such table. */
static inline struct cursor code_extra(struct cursor extras, enum extra_tag wanted)
{
    while (cursor_left(&extras)) {
        uint32_t tag = cursor_u32(&extras);
        uint32_t size = cursor_u32(&extras);
        const uint8_t *table = cursor_take(&extras, size);
        if (table && tag == wanted)
            return cursor_over(table, size);
    }
    return (struct cursor){0};
}

/* In a table whose items begin with a rising 32-bit offset, copies the one that covers `offset`. */
static inline bool code_extra_item_at(struct cursor table, uint64_t offset, void *item, size_t size)
{
    size_t low = 0;
    for (size_t high = table.size / size; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct cursor start = cursor_from(&table, middle * size);
        if (cursor_u32(&start) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low)
        memcpy(item, table.data + (low - 1) * size, size);
    return low > 0;
}

#endif
