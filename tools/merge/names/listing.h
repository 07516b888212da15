/* Keeps in the profile what `annotate` shows of a code: its bytes, lines and call targets. */
#ifndef TOOLS_MERGE_NAMES_LISTING_H
#define TOOLS_MERGE_NAMES_LISTING_H

#include "tools/arch/arch.h"
#include "tools/merge/names/symbolizer.h"

/* `frame` is what `address` at `site` became. Does nothing if its code has a listing already.
 * Source files that were named since the last call are taken to be in that process's root. */
void listing_add(const struct arch *arch, struct symbolizer *symbolizer,
                 const struct process *process, const struct site *site, uint64_t address,
                 uint32_t frame);

/* Gives positions the text of their lines, from source files that are no newer than `wall_time`. */
void listing_add_source_text(struct profile *profile, uint64_t wall_time);

#endif
