/* Copies frames from one profile into another, each once and with all that it refers to. */
#ifndef TOOLS_MERGE_FRAME_COPIES_H
#define TOOLS_MERGE_FRAME_COPIES_H

#include "tools/formats/profile.h"

/* Set the two profiles, and zero the rest. */
struct frame_copies {
    struct profile *to;
    const struct profile *from;
    struct word_map frames, codes, positions, modules; /* from a number there to the one here */
};

/* The number in `to` of a frame of `from`. */
uint32_t frame_copies_get(struct frame_copies *copies, uint32_t number);
void frame_copies_free(struct frame_copies *copies);

#endif
