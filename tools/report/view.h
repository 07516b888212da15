/* The chosen samples of a profile as a tree of readable names, which every format starts from. */
#ifndef TOOLS_REPORT_VIEW_H
#define TOOLS_REPORT_VIEW_H

#include "tools/formats/profile.h"
#include "tools/report/options.h"

#define TRUNCATED_NAME "[truncated]"

struct view {
    const struct profile *profile;
    const struct report_options *options;
    uint16_t event;
    bool *thread_is_chosen;

    /* The root's children are processes; below them come frames, outermost first. */
    struct tree tree;
    struct strings names;          /* of the nodes' labels */
    VECTOR(uint32_t) code_of_name; /* a code that has it; 0 if it is in several modules */
    VECTOR(uint64_t) self;         /* weight, for each node */
    uint64_t total;
    uint32_t truncated; /* the label of TRUNCATED_NAME */
};

/* False, after an error that lists what there is, if a filter matches nothing. */
bool view_build(struct view *view, const struct profile *profile,
                const struct report_options *options);
void view_free(struct view *view);

static inline bool view_has_sample(const struct view *view, const struct profile_sample *sample)
{
    return sample->event == view->event && view->thread_is_chosen[sample->thread];
}

static inline enum profile_view view_kind(const struct view *view)
{
    return view->profile->events.items[view->event].view;
}

/* False for the root and the processes. */
static inline bool view_is_frame(const struct view *view, uint32_t node)
{
    return view->tree.nodes.items[node].parent != 0;
}

/* Weights for each name. Recursion counts once towards `total`. */
struct name_weight {
    uint64_t self;
    uint64_t total;
    uint32_t name;
};

/* Every name of a frame, heaviest first; the caller frees them. */
struct name_weight *view_weigh_names(const struct view *view, size_t *count);

#endif
