#include "agent/log/label_log.h"

#include "agent/host/lock.h"
#include "agent/log/log_file.h"
#include "common/basics.h"

#include <sys/mman.h>
#include <unistd.h>

#define RATE_SPAN (100 * NANOSECONDS_PER_MILLISECOND)
#define RESTATEMENT_INTERVAL NANOSECONDS_PER_SECOND /* a window keeps the batches from one on */

enum {
    MOST_WRITES_IN_SPAN = 100,
    MOST_IDLE_TICKS = 50,
    FULL_BATCH = 24 << 10, /* with one more ring, it still needs no memory of its own */
};

static char keys[JITAGENT_MAX_LABEL_KEYS][JITAGENT_MAX_LABEL_KEY + 1];
static atomic_int key_count;
static atomic_uint epoch;
static atomic_bool holds_back;

static struct {
    struct label_ring *rings;
    pid_t pid;
    bool is_open;
    bool is_used; /* this log has batches */
    bool has_ticker;
    unsigned idle_ticks;
    uint64_t sequence;
    uint64_t complete_until;
    uint64_t restated_at;
    uint64_t span_start;
    unsigned writes_in_span;
} state;

static struct {
    size_t size;
    uint32_t thread_count;
    unsigned flags;
    char bytes[FULL_BATCH + sizeof(struct jitagent_log_thread) + LABEL_RING_SIZE];
} batch;

unsigned label_log_epoch(void)
{
    return epoch;
}

bool label_log_holds_back(void)
{
    return holds_back;
}

int label_log_find_key(const char *key)
{
    for (int number = 0, count = key_count; number < count; number++) {
        if (strcmp(keys[number], key) == 0)
            return number;
    }
    return -1;
}

int label_log_add_key(const char *key)
{
    int known = label_log_find_key(key);
    if (known >= 0 || key_count == JITAGENT_MAX_LABEL_KEYS)
        return known;
    memcpy(keys[key_count], key, strlen(key) + 1);
    return key_count++;
}

/* A batch that cannot be written leaves a gap in the sequence. */
static void write_batch(void)
{
    const struct jitagent_log_event fixed = {
        .type = JITAGENT_LOG_BATCH,
        .flags = (uint16_t)(batch.flags | (holds_back ? JITAGENT_BATCH_MORE_IS_DUE : 0)),
    };
    const struct jitagent_log_batch head = {state.sequence++, state.complete_until,
                                            (uint32_t)key_count, batch.thread_count};
    size_t size = sizeof head + batch.size;
    for (uint32_t i = 0; i < head.key_count; i++)
        size += log_string_size(keys[i]);
    struct log_draft draft;
    if (log_file_begin_event(&draft, JITAGENT_LOG_EVENT, &fixed, sizeof fixed, size) == 0) {
        log_draft_add(&draft, &head, sizeof head);
        for (uint32_t i = 0; i < head.key_count; i++)
            log_draft_add_string(&draft, keys[i]);
        log_draft_add(&draft, batch.bytes, batch.size);
        log_file_commit(&draft);
    }
    batch.size = batch.thread_count = batch.flags = 0;
}

static char *room_for_entries(void)
{
    return batch.bytes + batch.size + sizeof(struct jitagent_log_thread);
}

static void keep_entries(uint32_t tid, size_t size)
{
    if (!size)
        return;
    const struct jitagent_log_thread head = {tid, (uint32_t)size};
    memcpy(batch.bytes + batch.size, &head, sizeof head);
    batch.size += sizeof head + size;
    batch.thread_count++;
    if (batch.size < FULL_BATCH)
        return;
    batch.flags |= JITAGENT_BATCH_MORE_IS_DUE;
    write_batch();
}

static void restate(void)
{
    state.restated_at = clock_now(CLOCK_MONOTONIC);
    batch.flags = JITAGENT_BATCH_BEGINS_RESTATEMENT;
    for (const struct label_ring *ring = state.rings; ring; ring = ring->next)
        keep_entries(ring->tid, label_ring_restate(ring, room_for_entries()));
    batch.flags |= JITAGENT_BATCH_ENDS_RESTATEMENT;
    write_batch();
}

/* Any record may begin a segment, and so may the restatement itself. */
static void restate_in_new_segment(void)
{
    for (int tries = 0; tries < 2 && state.is_used && lock_process_is_ready() &&
                        log_file_newest_start() >= state.restated_at;
         tries++)
        restate();
}

static void begin_writing(void)
{
    if (state.is_used)
        return;
    state.is_used = true;
    lock_call_before_leaving(restate_in_new_segment);
    restate();
}

static void make_spare(struct label_ring *ring)
{
    ring->tid = 0;
    ring->taken = ring->added;
    ring->lost_at = 0;
    ring->is_left = false;
    label_ring_forget_labels(ring);
}

/* False if no thread had anything. */
static bool drain(uint64_t now)
{
    bool had_entries = false;
    begin_writing();
    for (struct label_ring *ring = state.rings; ring; ring = ring->next) {
        bool is_left = ring->is_left;
        size_t size = label_ring_take(ring, room_for_entries());
        keep_entries(ring->tid, size);
        had_entries |= size != 0;
        if (is_left)
            make_spare(ring);
    }
    state.complete_until = now;
    write_batch();
    if (now > state.restated_at + RESTATEMENT_INTERVAL)
        restate();
    return had_entries;
}

struct label_ring *label_log_new_ring(void)
{
    struct label_ring *ring = state.rings;
    while (ring && ring->tid)
        ring = ring->next;
    if (!ring) {
        ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (ring == MAP_FAILED) {
            const struct jitagent_log_entry loss = {clock_now(CLOCK_MONOTONIC),
                                                    .kind = JITAGENT_ENTRY_LOST};
            begin_writing();
            memcpy(room_for_entries(), &loss, sizeof loss);
            keep_entries((uint32_t)gettid(), sizeof loss);
            write_batch();
            return NULL;
        }
        ring->next = state.rings;
        state.rings = ring;
    }
    ring->tid = (uint32_t)gettid();
    return ring;
}

bool label_log_flush(void)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (now - state.span_start > RATE_SPAN) {
        state.span_start = now;
        state.writes_in_span = 0;
    }
    bool begins = ++state.writes_in_span == MOST_WRITES_IN_SPAN && !state.has_ticker;
    if (begins)
        holds_back = state.has_ticker = true;
    state.idle_ticks = 0;
    drain(now);
    return begins;
}

/* A thread that saw `holds_back` had added its entry before, so the drain finds that. */
void label_log_stop_holding_back(void)
{
    if (atomic_exchange(&holds_back, false))
        drain(clock_now(CLOCK_MONOTONIC));
}

bool label_log_tick(void)
{
    if (holds_back)
        state.idle_ticks = drain(clock_now(CLOCK_MONOTONIC)) ? 0 : state.idle_ticks + 1;
    if (state.idle_ticks >= MOST_IDLE_TICKS)
        label_log_stop_holding_back();
    return state.has_ticker = holds_back;
}

void label_log_open(void)
{
    if (state.is_open || state.pid != getpid()) {
        epoch++;
        holds_back = state.has_ticker = false;
        batch.size = batch.thread_count = batch.flags = 0;
        for (struct label_ring *ring = state.rings; ring; ring = ring->next)
            make_spare(ring);
    }
    state.pid = getpid();
    state.is_open = true;
    state.is_used = false;
    state.sequence = state.complete_until = state.span_start = 0;
}

void label_log_close(void)
{
    label_log_stop_holding_back();
    for (struct label_ring *ring = state.rings; ring; ring = ring->next)
        label_ring_forget_labels(ring);
    state.is_open = state.is_used = false;
}
