/* Chooses the events of a flood that are logged, and what each of them stands for.
 *
 * A group has an allowance. Once that is spent, the events of each kind are taken in runs, and one
 * of each run, chosen at random, weighs as much as the run is long. So every event's expected
 * weight is 1, and the total of a kind is off by less than one run. Runs grow for as long as the
 * group overspends. Each kind also has a small allowance of its own, so a rare one is logged whole.
 */
#ifndef AGENT_LOG_FLOOD_H
#define AGENT_LOG_FLOOD_H

#include <stdint.h>

struct flood_kind {
    _Atomic uint64_t key;
    _Atomic uint64_t paid_until;
    _Atomic uint64_t run;
};

/* One for each group, all zeros at first. Any thread may use it, without a lock. */
struct flood {
    _Atomic uint64_t paid_until; /* when it will have its whole allowance again */
    struct flood_kind kinds[64]; /* any more share these */
};

/* How many events this one stands for; 0 if it is to be left out. */
uint32_t flood_weigh(struct flood *flood, uint64_t kind, uint64_t now);

#endif
