/* The kernel's ring buffers, read as one stream in time order without copying. */
#ifndef TOOLS_RECORD_PERF_RING_H
#define TOOLS_RECORD_PERF_RING_H

#include "tools/base/memory.h"
#include "tools/formats/perf_record.h"

/* For perf_event_attr.read_format since Linux 6.0: how many records did not fit. */
#define PERF_READ_LOST (1U << 4)

enum {
    SMALLEST_RING = 128 << 10
};

struct ring {
    struct perf_event_mmap_page *control;
    int event; /* the descriptor that is mapped */
    uint8_t *data;
    size_t size; /* a power of two */
    uint64_t head;
    uint64_t tail;
    uint64_t next_time;
};

struct rings {
    VECTOR(struct ring) all;
    _Alignas(8) uint8_t joined[1 << 16]; /* a record that wraps round */
};

/* False with errno set; EPERM means that it is beyond the limit on locked memory. */
bool rings_add(struct rings *rings, int event, size_t size);
void rings_free(struct rings *rings);

/* The ring of that descriptor, or NULL. */
struct ring *rings_find(const struct rings *rings, int event);
void rings_remove(struct rings *rings, int event);
void ring_unmap(const struct ring *ring);
bool ring_is_empty(const struct ring *ring);

/* The oldest record of a ring that has one. It is put together in `joined` if it wraps round. */
struct cursor ring_next_record(const struct ring *ring, uint8_t *joined);
void ring_release(struct ring *ring, struct cursor record);

typedef void ring_handler(void *context, struct cursor record);

/* Hands over the records up to `time`. Take that from the clock just before: whatever such a
 * record depends on, like the mapping of its code, was then complete in its own ring already. */
void rings_drain(struct rings *rings, uint64_t time, ring_handler *handler, void *context);

#endif
