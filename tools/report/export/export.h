/* What the exports for other viewers share: the functions of a frame, and what a sample weighs. */
#ifndef TOOLS_REPORT_EXPORT_EXPORT_H
#define TOOLS_REPORT_EXPORT_EXPORT_H

#include "tools/report/view.h"

#include <stdio.h>

/* The frame's innermost position that is shown. Each `caller` from there is a further function,
 * which the one before was inlined into. */
const struct profile_position *export_position(const struct view *view,
                                               const struct profile_frame *frame);

/* NULL after the code's own function. */
static inline const struct profile_position *export_caller(const struct profile *profile,
                                                           const struct profile_position *position)
{
    return position->caller ? &profile->positions.items[position->caller] : NULL;
}

/* The name of the function at such a position, with its tier if that was asked for. The caller
 * frees it. */
char *export_function_name(const struct view *view, const struct profile_code *code,
                           const struct profile_position *position);

enum period_unit export_period_unit(const struct view *view);

/* Prints nanoseconds as milliseconds, exactly. */
void export_milliseconds(FILE *stream, uint64_t nanoseconds);

/* Samples, or runtime events, by the thread that they are of. */
struct thread_items {
    uint32_t thread;
    uint64_t weight; /* of its samples */
    VECTOR(const struct profile_sample *) samples;
    VECTOR(const struct profile_runtime_event *) events;
};

/* The chosen threads that have samples, heaviest first, and then those with only runtime events.
 * The items of each are in order of time. */
struct thread_items *export_threads(const struct view *view, size_t *count);
void export_threads_free(struct thread_items *threads, size_t count);

/* What a reader should know before trusting the profile: lost samples and the merge's warnings. */
void export_notes(const struct view *view, struct strings *notes);

#endif
