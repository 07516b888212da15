/* One thread's changes of labels on their way to the log. The thread adds entries without a lock,
 * and whoever holds the agent's lock takes them out. */
#ifndef AGENT_LOG_LABEL_RING_H
#define AGENT_LOG_LABEL_RING_H

#include "agent/include/jitagent.h"
#include "agent/include/jitagent_label_log.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    LABEL_RING_SIZE = 32 << 10 /* a power of two, and the most that either function below gives */
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side has its own cache line
struct label_ring {
    /* The thread's side. */
    atomic_uint added;
    atomic_bool is_left;      /* the thread has ended */
    _Atomic uint64_t lost_at; /* when the first entry that found no room was due, or 0 */

    /* The log's side, with the labels as the entries that were taken have left them. */
    _Alignas(64) atomic_uint taken;
    struct label_ring *next;
    uint32_t tid; /* 0 while the ring is spare */
    uint32_t keys_set;
    bool has_lost;
    uint64_t last_time;
    struct label_value {
        struct jitagent_log_entry entry;
        char bytes[JITAGENT_MAX_LABEL_VALUE];
    } values[JITAGENT_MAX_LABEL_KEYS];

    char bytes[LABEL_RING_SIZE];
};

/* False if there is no room. */
bool label_ring_add(struct label_ring *ring, struct jitagent_log_entry entry, const void *data);

/* Says that an entry of this time was given up. Later ones are refused until that has been taken.
 */
void label_ring_note_loss(struct label_ring *ring, uint64_t time);

/* Both write entries to `out` and give their size: those that were added since the last call, or
 * ones that repeat the labels so far. */
size_t label_ring_take(struct label_ring *ring, char *out);
size_t label_ring_restate(const struct label_ring *ring, char *out);

void label_ring_forget_labels(struct label_ring *ring);

#endif
