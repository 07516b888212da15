#include "tools/record/perf/ring.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    TIME_FROM_START_OF_SAMPLE = 32,
    TIME_FROM_END_OF_OTHERS = 24,
};

bool rings_add(struct rings *rings, int event, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size = LARGER(size, page);
    uint8_t *start = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (start == MAP_FAILED)
        return false;
    vector_push(&rings->all,
                (struct ring){
                    .control = (void *)start, .event = event, .data = start + page, .size = size});
    return true;
}

struct ring *rings_find(const struct rings *rings, int event)
{
    vector_each (ring, &rings->all) {
        if (event >= 0 && ring->event == event)
            return ring;
    }
    return NULL;
}

void ring_unmap(const struct ring *ring)
{
    munmap(ring->control, (size_t)sysconf(_SC_PAGESIZE) + ring->size);
}

void rings_remove(struct rings *rings, int event)
{
    struct ring *ring = rings_find(rings, event);
    if (!ring)
        return;
    ring_unmap(ring);
    *ring = rings->all.items[--rings->all.count];
}

bool ring_is_empty(const struct ring *ring)
{
    return ring->tail == __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

void rings_free(struct rings *rings)
{
    vector_each (ring, &rings->all)
        ring_unmap(ring);
    vector_free(&rings->all);
}

/* Records are aligned to eight bytes, so a word never wraps. */
static const void *word_at(const struct ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

static void peek(struct ring *ring)
{
    ring->next_time = UINT64_MAX;
    if (ring->tail == ring->head)
        return;
    const struct perf_event_header *header = word_at(ring, ring->tail);
    uint64_t offset = header->type == PERF_RECORD_SAMPLE
                          ? TIME_FROM_START_OF_SAMPLE
                          : (uint64_t)header->size - TIME_FROM_END_OF_OTHERS;
    ring->next_time = *(const uint64_t *)word_at(ring, ring->tail + offset);
}

struct cursor ring_next_record(const struct ring *ring, uint8_t *joined)
{
    const struct perf_event_header *header = word_at(ring, ring->tail);
    struct cursor record = cursor_over(header, header->size);
    size_t before_wrap = ring->size - (ring->tail & (ring->size - 1));
    if (record.size > before_wrap) {
        memcpy(joined, record.data, before_wrap);
        memcpy(joined + before_wrap, ring->data, record.size - before_wrap);
        record.data = joined;
    }
    return record;
}

void ring_release(struct ring *ring, struct cursor record)
{
    ring->tail += record.size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

void rings_drain(struct rings *rings, uint64_t time, ring_handler *handler, void *context)
{
    VECTOR(struct ring *) busy = {0};
    vector_each (ring, &rings->all) {
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        peek(ring);
        if (ring->tail != ring->head)
            vector_push(&busy, ring);
    }
    while (busy.count) {
        struct ring *oldest = busy.items[0];
        vector_each (ring, &busy) {
            if ((*ring)->next_time < oldest->next_time)
                oldest = *ring;
        }
        if (oldest->next_time > time || oldest->tail == oldest->head)
            break;
        struct cursor record = ring_next_record(oldest, rings->joined);
        handler(context, record);
        ring_release(oldest, record);
        peek(oldest);
    }
    vector_free(&busy);
}
