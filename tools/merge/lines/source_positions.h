/* Where in the source a code's instructions come from, whichever kind of code it is. */
#ifndef TOOLS_MERGE_LINES_SOURCE_POSITIONS_H
#define TOOLS_MERGE_LINES_SOURCE_POSITIONS_H

#include "tools/merge/names/symbolizer.h"

/* Sets the position and the IL offset of the frame that `site` has become. */
void locate_frame(struct symbolizer *symbolizer, const struct site *site,
                  struct profile_frame *frame);

/* Adds a mark for the start of each line of the profile's `code`, which `site` lies in. */
void mark_lines(struct symbolizer *symbolizer, const struct site *site, uint32_t code);

#endif
