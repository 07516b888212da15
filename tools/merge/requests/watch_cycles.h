/* When a process's requests and tasks were watched. Where that costs too much, the plugin rests
 * after each burst and only counts requests, by class. The burst stands for its rest too. */
#ifndef TOOLS_MERGE_REQUESTS_WATCH_CYCLES_H
#define TOOLS_MERGE_REQUESTS_WATCH_CYCLES_H

#include "tools/formats/profile.h"

struct watch_cycle {
    uint64_t burst_start, rest_start, rest_end; /* the last is UINT64_MAX until it is known */
};

/* What a burst saw of one class within the profile, and what it stands for besides. */
struct watched_share {
    uint64_t key; /* the class, and the cycle's number from 1, or 0 outside them */
    double seen, unseen;
};

/* Of one process. Outside its cycles, all was watched. */
struct watch_cycles {
    VECTOR(struct watch_cycle) list;
    VECTOR(struct watched_share) shares; /* in order once they are finished */
    struct word_map share_numbers;       /* until then: by key, from 1 */
};

void watch_cycles_free(struct watch_cycles *cycles);

bool watch_cycles_are_resting(const struct watch_cycles *cycles);
void watch_cycles_pause(struct watch_cycles *cycles, uint64_t time, uint64_t burst_length);
void watch_cycles_resume(struct watch_cycles *cycles, uint64_t time);

/* `data` is that of FACT_WATCH_RESTS. */
void watch_cycles_count_unseen(struct watch_cycles *cycles, const struct profile_summary *summary,
                               uint64_t time, struct cursor data);
void watch_cycles_count_seen(struct watch_cycles *cycles, uint64_t time, uint16_t request_class);

/* What its own burst saw nothing of goes to the last burst that did, or else the next, or else to
 * the time outside the cycles. Returns the requests for which none stands. */
double watch_cycles_finish(struct watch_cycles *cycles, const struct profile_summary *summary);

/* The share of the profile's time. */
double watch_cycles_rested(const struct watch_cycles *cycles,
                           const struct profile_summary *summary);

/* The cycle of that time, or NULL. */
const struct watch_cycle *watch_cycle_at(const struct watch_cycles *cycles, uint64_t time);

/* For how many a request stands that began then, or else a sample or a wait outside requests. */
double watch_cycles_weigh_request(const struct watch_cycles *cycles, uint64_t time,
                                  uint16_t request_class);
double watch_cycles_weigh_other(const struct watch_cycles *cycles, uint64_t time);

/* Whether that time is in a cycle whose burst saw a request. */
bool watch_cycles_saw_requests(const struct watch_cycles *cycles, uint64_t time);

#endif
