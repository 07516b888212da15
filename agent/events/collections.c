#include "agent/events/collections.h"

#include <pthread.h>
#include <string.h>

enum {
    MOST_COLLECTIONS = 8
};

struct running {
    struct collection told;
    uint64_t start;
    uint64_t end; /* 0 until it has ended */
    uint64_t pause;
    bool is_background;
};

/* Only threads that collect take the lock, and they do nothing under it that could stop them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct running running[MOST_COLLECTIONS]; /* in the order in which they began */
static size_t running_count;

static void remove_at(size_t index)
{
    memmove(&running[index], &running[index + 1], (--running_count - index) * sizeof *running);
}

void collections_begin(const struct collection *collection)
{
    pthread_mutex_lock(&lock);
    if (running_count == MOST_COLLECTIONS)
        remove_at(0);
    running[running_count++] = (struct running){*collection, .start = clock_now(CLOCK_MONOTONIC)};
    pthread_mutex_unlock(&lock);
}

void collections_end(const struct collection *ended)
{
    pthread_mutex_lock(&lock);
    for (struct running *each = running; each < running + running_count; each++) {
        struct collection *told = &each->told;
        if (told->number != ended->number || each->end)
            continue;
        each->end = clock_now(CLOCK_MONOTONIC);
        for (uint32_t i = 0; i < ended->size_count && told->size_count < MOST_HEAP_SIZES; i++)
            told->sizes[told->size_count++] = ended->sizes[i];
    }
    pthread_mutex_unlock(&lock);
}

static void log_collection(const struct running *ended, const struct event_stack *stack)
{
    const struct collection *told = &ended->told;
    struct jitagent_field fields[5 + MOST_HEAP_SIZES] = {
        number_field("number", told->number),
        number_field("generation", told->generation),
        text_field("reason", told->reason),
        text_field("kind", ended->is_background ? "background" : "blocking"),
        number_field("pause", ended->pause),
    };
    memcpy(fields + 5, told->sizes, sizeof told->sizes);
    if (emit_admit(JITAGENT_EVENT_GC))
        emit((struct jitagent_event){.type = JITAGENT_EVENT_GC,
                                     .start = ended->start,
                                     .duration = ended->end - ended->start,
                                     .fields = fields,
                                     .field_count = 5 + told->size_count},
             ended->is_background ? NULL : stack);
}

/* The collections that ended in the pause share it in turn. If none did, it is for one that runs in
 * the background. */
static size_t take_ended_in_pause(uint64_t start, uint64_t end, struct running *ended)
{
    size_t count = 0;
    for (size_t i = running_count; i-- > 0;) {
        /* One that outlasts the pause in which it began runs beside the program. What a runtime
         * announces does not tell: CoreCLR falls back to blocking when its thread is not ready. */
        if ((!running[i].end || running[i].end > end) && running[i].start >= start &&
            running[i].start <= end) {
            running[i].start = start;
            running[i].is_background = true;
        }
        if (running[i].end < start || running[i].end > end)
            continue;
        size_t place = count++;
        for (; place > 0 && ended[place - 1].end > running[i].end; place--)
            ended[place] = ended[place - 1];
        ended[place] = running[i];
        remove_at(i);
    }
    for (size_t i = 0; i < count; i++) {
        ended[i].end = i + 1 == count ? end : ended[i].end;
        ended[i].pause += ended[i].end - start;
        ended[i].start = SMALLER(ended[i].start, start);
        start = ended[i].end;
    }
    if (!count && running_count)
        running[0].pause += end - start;
    return count;
}

void collections_pause_ended(uint64_t start, uint64_t end, const struct event_stack *stack)
{
    struct running ended[MOST_COLLECTIONS];
    pthread_mutex_lock(&lock);
    size_t count = take_ended_in_pause(start, end, ended);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++)
        log_collection(&ended[i], stack);
    collections_flush();
}

void collections_flush(void)
{
    struct running ended = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < running_count && !ended.end; i++) {
        if (running[i].end && running[i].is_background) {
            ended = running[i];
            remove_at(i);
        }
    }
    pthread_mutex_unlock(&lock);
    if (ended.end)
        log_collection(&ended, NULL);
}

void collections_forget(void)
{
    pthread_mutex_lock(&lock);
    running_count = 0;
    pthread_mutex_unlock(&lock);
}
