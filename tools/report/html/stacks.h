/* The stacks of a page, with the frames and codes that they use. A frame keeps its instruction, so
 * that the page can split by tier, line and offset within any range of time. */
#ifndef TOOLS_REPORT_HTML_STACKS_H
#define TOOLS_REPORT_HTML_STACKS_H

#include "tools/report/html/pack.h"
#include "tools/report/view.h"

struct page_code {
    uint32_t code;    /* in the profile */
    uint32_t samples; /* of any event, in the code itself */
};

/* Where a stack ends in the page's tree. */
struct page_leaf {
    uint32_t node;
    /* With "My code", if none of the program's frames would be left: the node that tells where the
     * time went instead. Otherwise 0. */
    uint32_t ownerless;
};

struct page_stacks {
    struct page_leaf *leaves; /* for each of the profile's samples; 0 if its thread is not chosen */
    struct page_leaf *logical_leaves;
    VECTOR(struct page_code) codes; /* as the page numbers them */
    VECTOR(uint64_t) sites;         /* the frames' page codes and offsets, as sorted pairs */
};

/* Adds the tables "node", "frame", "function" and "code", for the chosen threads in all events. */
void page_stacks_build(struct page_stacks *stacks, struct pack *pack, const struct view *view);
void page_stacks_free(struct page_stacks *stacks);

/* The number of "File.cs:12" or "IL_001a" among the pack's strings, or 0. */
uint32_t pack_source_place(struct pack *pack, const struct profile *profile, uint32_t position,
                           uint32_t il_offset);

/* tools/report/html/viewer/theme.js has a colour for each of these. */
static inline unsigned page_kind(unsigned kind)
{
    return kind <= CODE_GC ? kind : CODE_UNKNOWN;
}

/* Times in a page are microseconds since the recording began. */
static inline uint64_t page_time(const struct profile *profile, uint64_t time)
{
    return time > profile->summary.start_time ? (time - profile->summary.start_time) / 1000 : 0;
}

#endif
