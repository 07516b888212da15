/* The kernel can put off walking a user stack until the thread returns to it. The sample then has a
 * cookie, and the chain follows in a record of its own, perhaps hours later. Samples have to be
 * taken in order of time, so the chains are gathered beforehand, in a pass of their own. */
#ifndef TOOLS_MERGE_JOINS_DEFERRED_CHAINS_H
#define TOOLS_MERGE_JOINS_DEFERRED_CHAINS_H

#include "common/cursor.h"
#include "tools/base/hash.h"
#include "tools/base/memory.h"
#include "tools/formats/perf_input.h"

struct deferred_chains {
    struct cursor recording; /* the caller sets it; it is read when the first chain is sought */
    const struct perf_parts *parts;
    bool are_gathered;
    struct word_map starts; /* by thread and cookie: where its addresses start in `words` */
    VECTOR(uint64_t) words; /* for each chain its size in bytes, and then its addresses */
};

/* Empty if the chain was lost, or the recording ended first. */
struct cursor deferred_chains_find(struct deferred_chains *chains, uint32_t tid, uint64_t cookie);
void deferred_chains_free(struct deferred_chains *chains);

#endif
