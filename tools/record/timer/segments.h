/* The rings of a recording as the recorder has them mapped: the shared one, and one for the samples
 * of each process that has had any. */
#ifndef TOOLS_RECORD_TIMER_SEGMENTS_H
#define TOOLS_RECORD_TIMER_SEGMENTS_H

#include "agent/timer/shared_ring.h"

#include <stdbool.h>
#include <sys/types.h>

struct timer_segment {
    struct timer_ring *ring;
    int id;
    pid_t maker; /* of a ring for samples; 0 for the shared one */
    uint32_t slot_count;
    bool is_pending[TIMER_MOST_SLOTS]; /* collected, and not yet handed over */
};

/* The shared ring, which `user` may map too. NULL with errno set. */
struct timer_segment *timer_segment_create(const struct timer_settings *settings, uid_t user);

/* The ring that a process has told of. NULL unless it is one of this recording's. */
struct timer_segment *timer_segment_adopt(const struct timer_settings *settings, int id);

void timer_segment_free(struct timer_segment *segment);

/* Whether any process but ours has it mapped. */
bool timer_segment_has_writers(const struct timer_segment *segment);

/* Whether nothing is left in it, and nothing more can come. */
bool timer_segment_is_spent(const struct timer_segment *segment);

#endif
