/* Finds the methods that two runs do not inline alike.
 *
 * An inlined method has only part of its time, or none, where the runtime's offsets are rough or
 * missing. So such a method is compared as part of its caller, in both runs. */
#ifndef TOOLS_REPORT_DIFF_UNEVEN_INLINING_H
#define TOOLS_REPORT_DIFF_UNEVEN_INLINING_H

#include "tools/report/view.h"

/* Methods go by the numbers of their lasting names. A pair is of a caller that has code of its own
 * and of a method, so other methods may lie between the two. All zeros to begin with. */
struct uneven_inlining {
    struct word_map pairs;   /* that are not inlined alike */
    struct word_map inlined; /* the pairs of which either run has an inlined frame */
    struct word_map folded;  /* the methods that have been made part of a caller */
};

/* The first `earlier` views are one side, and the rest the other. */
void uneven_inlining_find(struct uneven_inlining *uneven, const struct view *const *views,
                          size_t count, size_t earlier, struct strings *names);

/* Takes those methods out of a stack that begins with its leaf, and returns its new length. */
size_t uneven_inlining_fold(struct uneven_inlining *uneven, uint32_t *path, size_t count);

void uneven_inlining_free(struct uneven_inlining *uneven);

#endif
