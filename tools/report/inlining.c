#include "tools/report/inlining.h"

static uint32_t outermost(const struct profile *profile, uint32_t position)
{
    while (profile->positions.items[position].caller)
        position = profile->positions.items[position].caller;
    return position;
}

void inlining_fold(struct profile *profile)
{
    vector_each (frame, &profile->frames)
        frame->position = outermost(profile, frame->position);
    vector_each (mark, &profile->marks)
        mark->position = outermost(profile, mark->position);
}
