/* Turns the functions, frames and spans that a JIT gave with its code into chains of positions. */
#ifndef TOOLS_MERGE_LINES_INLINED_FRAMES_H
#define TOOLS_MERGE_LINES_INLINED_FRAMES_H

#include "tools/merge/lines/positions.h"
#include "tools/space/jit_code.h"
#include "tools/space/managed_lines.h"

enum {
    DEEPEST_INLINING = 256
};

struct inlined_frames {
    struct positions *positions;
    struct managed_lines *lines;
    const struct jit_map *map;
    struct cursor frames, spans, definitions, unread_functions;
    VECTOR(struct jitagent_function) functions;
};

/* `map` has the modules that the code's definitions refer to. */
struct inlined_frames inlined_frames_open(struct positions *positions, struct managed_lines *lines,
                                          const struct jit_map *map, const struct jit_code *code);
void inlined_frames_close(struct inlined_frames *tables);

/* False if there is no such frame. Otherwise its function is among `functions`. */
bool inlined_frames_read(struct inlined_frames *tables, uint32_t index,
                         struct jitagent_frame *frame);
struct jitagent_definition inlined_frames_definition(const struct inlined_frames *tables,
                                                     uint32_t function);

/* Without a span there, its frame is JITAGENT_NO_FRAME. */
struct jitagent_span inlined_frames_span_at(const struct inlined_frames *tables, uint64_t offset);

/* The innermost position of a frame. `own` is the position in the code's own function if the
 * tables have definitions, and the result where they have no such frame or make no sense. */
uint32_t inlined_frames_position(struct inlined_frames *tables, uint32_t frame, uint32_t own);

/* Adds a mark to the profile for each span, */
void inlined_frames_mark(struct inlined_frames *tables, uint64_t size);
/* and for each function that no span leads to. */
void inlined_frames_mark_unplaced(struct inlined_frames *tables, uint64_t size);

#endif
