/* Gives the functions of generated scripts the names and lines of their sources. Such a function
 * is called "NAME /PATH:LINE:COLUMN", perhaps without the column. */
#ifndef TOOLS_MERGE_LINES_SOURCE_MAPS_H
#define TOOLS_MERGE_LINES_SOURCE_MAPS_H

#include "tools/merge/lines/positions.h"
#include "tools/space/machine.h"

/* All zeros to begin with. */
struct source_maps {
    struct word_map scripts; /* by a hash of root and path; 1 for one without a map */
    struct word_map codes;   /* by profile code: its script, in the same way */
};

/* Renames a code of the profile that `process` runs, unless it has been here before. */
void source_maps_rename(struct source_maps *maps, struct profile *profile, uint32_t code,
                        const struct machine *machine, const struct process *process);

/* Moves the lines of those codes, once all frames and listings are there. */
void source_maps_move_lines(const struct source_maps *maps, struct positions *positions);

void source_maps_free(struct source_maps *maps);

#endif
