/* The chosen samples of a profile as a tree of readable names, which every format starts from. */
#ifndef TOOLS_REPORT_VIEW_H
#define TOOLS_REPORT_VIEW_H

#include "common/text.h"
#include "tools/base/error.h"
#include "tools/formats/profile.h"
#include "tools/report/options.h"

#define TRUNCATED_NAME "[truncated]"

struct name_facts {
    uint32_t module;       /* 0 if it is in several, or names one itself */
    uint16_t unnamed_kind; /* the enum code_kind of a function without a name */
    bool is_own;
};

struct view {
    const struct profile *profile;
    const struct report_options *options;
    struct error *error; /* for whatever writes the view */
    uint16_t event;
    bool *thread_is_chosen;

    /* The root's children are processes; below them come frames, outermost first. So the stack of
     * a sample is the labels from its node up through the parents. */
    struct tree tree;
    struct strings names;            /* of the nodes' labels */
    VECTOR(struct name_facts) facts; /* for each name */
    VECTOR(uint64_t) self;           /* weight, for each node */
    uint32_t *node_of_sample;        /* the leaf of each of the profile's; 0 if it is not chosen */
    uint64_t total;
    uint32_t truncated; /* the label of TRUNCATED_NAME */
};

/* False, after an error that lists what there is, if a filter matches nothing. */
bool view_build(struct view *view, const struct profile *profile,
                const struct report_options *options, struct error *error);
void view_free(struct view *view);

static inline bool view_has_sample(const struct view *view, const struct profile_sample *sample)
{
    return sample->event == view->event && view->thread_is_chosen[sample->thread];
}

static inline enum profile_view view_kind(const struct view *view)
{
    return view->profile->events.items[view->event].view;
}

/* Whether a table leaves the frames that are not own to those that called them; see waits.h. */
bool view_ranks_own_waits(const struct view *view);

/* False for the root and the processes. */
static inline bool view_is_frame(const struct view *view, uint32_t node)
{
    return view->tree.nodes.items[node].parent != 0;
}

/* Whether the functions that were inlined into a code are frames even without --lines. In a JIT's
 * code most methods are, and a profile without them would blame their callers. */
static inline bool always_shows_inlined(const struct profile_code *code)
{
    return code->flags & (CODE_IS_MANAGED | CODE_SHOWS_INLINED);
}

/* Adds "File.cs:12", or "IL_001a" without a line, or nothing without either. */
void add_source_place(struct text *text, const struct profile *profile,
                      const struct profile_position *position, uint32_t il_offset);

/* Weights for each name. Recursion counts once towards `total`. */
struct name_weight {
    uint64_t self;
    uint64_t total;
    uint32_t name;
};

/* Every name of a frame, heaviest first; the caller frees them. */
struct name_weight *view_weigh_names(const struct view *view, size_t *count);

#endif
