#include "tools/record/perf/relay.h"

#include "tools/record/perf/tuning.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_RING = 16 << 20,
    THREAD_STACK = 256 << 10,
    ALL_RINGS = 64 << 20,
    BLIND_MILLISECONDS = 4, /* once a ring's event has hung up, and wakes nobody */
};

/* There is no lock, since the thread that drains might lose its turn while it holds one. */
struct leg {
    struct relay *relay;
    pthread_t thread;
    int request; /* readable when it is asked to catch up */
    struct ring from, to;
    _Alignas(8) uint8_t joined[1 << 16];
};

struct relay {
    struct perf_event_attr layout;
    int piled_up; /* readable when a larger ring wants a drain */
    sem_t answers;
    atomic_bool is_ending;
    VECTOR(struct leg *) legs;
};

static void append(struct ring *ring, const void *data, size_t size)
{
    size_t at = ring->head & (ring->size - 1);
    size_t before_wrap = SMALLER(size, ring->size - at);
    memcpy(ring->data + at, data, before_wrap);
    memcpy(ring->data, (const uint8_t *)data + before_wrap, size - before_wrap);
    ring->head += size;
}

/* A sample ends with the room for its stack, that room, and how much of it is used. */
static void append_record(const struct relay *relay, struct ring *ring, struct cursor bytes)
{
    struct perf_record record;
    if (!perf_record_parse(&record, bytes, &relay->layout) || record.type != PERF_RECORD_SAMPLE ||
        !record.sample.stack.size) {
        append(ring, bytes.data, bytes.size);
        return;
    }
    uint64_t used = record.sample.stack.size;
    uint64_t room = align_up(used, sizeof room);
    size_t fields = (size_t)(record.sample.stack.data - bytes.data) - sizeof room;
    struct perf_event_header header = {PERF_RECORD_SAMPLE, record.misc,
                                       (uint16_t)(fields + sizeof room + room + sizeof used)};
    append(ring, &header, sizeof header);
    append(ring, bytes.data + sizeof header, fields - sizeof header);
    append(ring, &room, sizeof room);
    append(ring, record.sample.stack.data, room);
    append(ring, &used, sizeof used);
}

/* What does not fit stays, so it is the kernel that counts all losses. */
static void pass_on(struct leg *leg)
{
    uint64_t head = __atomic_load_n(&leg->from.control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = __atomic_load_n(&leg->to.control->data_tail, __ATOMIC_ACQUIRE);
    while (leg->from.tail != head) {
        struct cursor record = ring_next_record(&leg->from, leg->joined);
        if (record.size > tail + leg->to.size - leg->to.head)
            break;
        append_record(leg->relay, &leg->to, record);
        __atomic_store_n(&leg->to.control->data_head, leg->to.head, __ATOMIC_RELEASE);
        ring_release(&leg->from, record);
    }
    if (leg->to.head - tail >= leg->to.size / 4)
        eventfd_write(leg->relay->piled_up, 1);
}

static void *run(void *context)
{
    struct leg *leg = context;
    struct pollfd polled[] = {{leg->request, .events = POLLIN},
                              {leg->from.event, .events = POLLIN}};
    tuning_make_thread_prompt();
    while (!leg->relay->is_ending) {
        poll(polled, COUNT_OF(polled), polled[1].fd < 0 ? BLIND_MILLISECONDS : -1);
        bool is_asked = polled[0].revents && eventfd_read(leg->request, &(eventfd_t){0}) == 0;
        pass_on(leg);
        if (is_asked)
            sem_post(&leg->relay->answers);
        if (polled[1].revents & POLLHUP)
            polled[1].fd = -1;
    }
    return NULL;
}

static bool start_thread(struct leg *leg)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    bool has_started = pthread_create(&leg->thread, &attributes, run, leg) == 0;
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}

/* A ring that cannot have one is drained as it is. */
static bool add_leg(struct relay *relay, struct ring *ring, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *start = mmap(NULL, page + size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    struct ring larger = {(void *)start, .event = -1, .data = start + page, .size = size};
    struct leg *leg = allocate(1, sizeof *leg);
    leg->relay = relay;
    leg->from = *ring;
    leg->to = larger;
    leg->request = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (leg->request >= 0 && start_thread(leg)) {
        *ring = larger;
        vector_push(&relay->legs, leg);
        return true;
    }
    if (leg->request >= 0)
        close(leg->request);
    ring_unmap(&larger);
    free(leg);
    return false;
}

/* Then a larger ring would only be memory that fills for hours. */
static bool holds_a_second(const struct sampling_plan *plan)
{
    const struct perf_event_attr *clock = &plan->events.items[0].event.attributes;
    return clock->freq && plan->ring_size >= clock->sample_freq * clock->sample_stack_user;
}

struct relay *relay_start(struct open_events *events)
{
    if (holds_a_second(events->plan))
        return NULL;
    int piled_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (piled_up < 0)
        return NULL;
    struct relay *relay = allocate(1, sizeof *relay);
    relay->layout = events->plan->events.items[0].event.attributes;
    relay->piled_up = piled_up;
    sem_init(&relay->answers, 0, 0);
    size_t size = LARGEST_RING;
    while (size > SMALLEST_RING && size * events->cpus.count > ALL_RINGS)
        size /= 2;
    vector_each (cpu, &events->cpus) {
        struct ring *ring = rings_find(&events->rings, cpu->rings[RING_SAMPLES].owner);
        /* Whoever polls a ring first takes its wake-up from the others. */
        if (ring && add_leg(relay, ring, LARGER(size, ring->size)))
            cpu->rings[RING_SAMPLES].stand_in = piled_up;
    }
    return relay;
}

void relay_catch_up(struct relay *relay)
{
    if (!relay)
        return;
    size_t asked = 0;
    vector_each (leg, &relay->legs) {
        const struct perf_event_mmap_page *control = (*leg)->from.control;
        if (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) !=
            __atomic_load_n(&control->data_tail, __ATOMIC_ACQUIRE))
            asked += eventfd_write((*leg)->request, 1) == 0;
    }
    while (asked)
        asked -= sem_wait(&relay->answers) == 0;
    eventfd_read(relay->piled_up, &(eventfd_t){0});
}

void relay_end(struct relay *relay)
{
    if (!relay)
        return;
    relay->is_ending = true;
    vector_each (leg, &relay->legs) {
        eventfd_write((*leg)->request, 1);
        pthread_join((*leg)->thread, NULL);
        close((*leg)->request);
        ring_unmap(&(*leg)->from);
        free(*leg);
    }
    close(relay->piled_up);
    vector_free(&relay->legs);
    free(relay);
}
