#include "agent/log/label_ring.h"

#include "common/basics.h"

#include <string.h>

_Static_assert(JITAGENT_MAX_LABEL_KEYS <= 32, "`keys_set` has a bit for each");

static void copy_in(struct label_ring *ring, unsigned position, const void *data, size_t size)
{
    size_t start = position % LABEL_RING_SIZE;
    size_t first = SMALLER(size, LABEL_RING_SIZE - start);
    memcpy(ring->bytes + start, data, first);
    memcpy(ring->bytes, (const char *)data + first, size - first);
}

bool label_ring_add(struct label_ring *ring, struct jitagent_log_entry entry, const void *data)
{
    const size_t room = LABEL_RING_SIZE - sizeof entry; /* the rest is for telling of a loss */
    unsigned added = atomic_load_explicit(&ring->added, memory_order_relaxed);
    if (ring->lost_at || added - ring->taken + sizeof entry + entry.size > room)
        return false;
    copy_in(ring, added, &entry, sizeof entry);
    if (entry.size)
        copy_in(ring, added + (unsigned)sizeof entry, data, entry.size);
    ring->added = added + (unsigned)sizeof entry + entry.size;
    return true;
}

void label_ring_note_loss(struct label_ring *ring, uint64_t time)
{
    atomic_compare_exchange_strong(&ring->lost_at, &(uint64_t){0}, time);
}

void label_ring_forget_labels(struct label_ring *ring)
{
    ring->keys_set = 0;
    ring->has_lost = false;
}

static void follow(struct label_ring *ring, struct jitagent_log_entry entry, const char *data)
{
    ring->last_time = entry.time;
    if (entry.kind == JITAGENT_ENTRY_TEXT || entry.kind == JITAGENT_ENTRY_NUMBER) {
        ring->keys_set |= 1U << entry.key;
        ring->values[entry.key].entry = entry;
        memcpy(ring->values[entry.key].bytes, data, entry.size);
    } else if (entry.kind == JITAGENT_ENTRY_REMOVE) {
        ring->keys_set &= ~(1U << entry.key);
    } else if (entry.kind != JITAGENT_ENTRY_FACT) {
        ring->keys_set = 0;
        ring->has_lost = entry.kind == JITAGENT_ENTRY_LOST;
    }
}

static size_t put_bare_entry(char *out, uint8_t kind, uint64_t time)
{
    struct jitagent_log_entry entry = {.time = time, .kind = kind};
    memcpy(out, &entry, sizeof entry);
    return sizeof entry;
}

size_t label_ring_take(struct label_ring *ring, char *out)
{
    /* In this order, since nothing is added once there is a loss. */
    uint64_t lost_at = ring->lost_at;
    size_t size = ring->added - ring->taken;
    if (!size && !lost_at)
        return 0;
    size_t start = ring->taken % LABEL_RING_SIZE;
    size_t first = SMALLER(size, LABEL_RING_SIZE - start);
    memcpy(out, ring->bytes + start, first);
    memcpy(out + first, ring->bytes, size - first);
    ring->taken += (unsigned)size;
    if (lost_at) {
        size += put_bare_entry(out + size, JITAGENT_ENTRY_LOST, lost_at);
        ring->lost_at = 0;
    }
    struct jitagent_log_entry entry;
    for (size_t at = 0; at < size; at += sizeof entry + entry.size) {
        memcpy(&entry, out + at, sizeof entry);
        follow(ring, entry, out + at + sizeof entry);
    }
    return size;
}

size_t label_ring_restate(const struct label_ring *ring, char *out)
{
    if (!ring->keys_set && !ring->has_lost)
        return 0;
    size_t size = put_bare_entry(out, ring->has_lost ? JITAGENT_ENTRY_LOST : JITAGENT_ENTRY_CLEAR,
                                 ring->last_time);
    for (unsigned key = 0; key < JITAGENT_MAX_LABEL_KEYS; key++) {
        if (!(ring->keys_set & 1U << key))
            continue;
        struct jitagent_log_entry entry = ring->values[key].entry;
        entry.time = ring->last_time;
        memcpy(out + size, &entry, sizeof entry);
        memcpy(out + size + sizeof entry, ring->values[key].bytes, entry.size);
        size += sizeof entry + entry.size;
    }
    return size;
}
