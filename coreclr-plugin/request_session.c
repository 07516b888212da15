#include "coreclr-plugin/request_session.h"

#include "agent/include/jitagent_events.h"
#include "common/basics.h"
#include "common/request_facts.h"
#include "coreclr-plugin/threads.h"

#include <stdatomic.h>

/* The events may take one part in so many of the process's CPU time, or of the time that passes if
 * that is more. What they leave is saved, up to a limit, so that a short peak is seen whole. */
#define BUDGET_PARTS 30
#define MOST_SAVED (300 * NANOSECONDS_PER_MILLISECOND)
#define TICK (50 * NANOSECONDS_PER_MILLISECOND)

enum {
    MOST_DOUBLINGS = 5,      /* of a burst's length */
    CHARGED_AT_ONCE = 50000, /* so that threads seldom write to the same word */
    CLASSES_IN_A_FACT = 64,
};

static struct pacer {
    const struct provider_config *providers;
    uint32_t provider_count;
    uint64_t watching, counting; /* sessions */
    uint64_t saved;
    unsigned bursts; /* in a row */
    pthread_t thread;
} pacer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t told_to_end;
static bool should_end;
static atomic_bool has_thread;
static _Atomic uint64_t spent;
static _Atomic uint32_t requests_begun[REQUEST_CLASS_COUNT];

void request_session_charge(unsigned nanoseconds)
{
    static _Thread_local unsigned owed;
    owed += nanoseconds;
    if (owed < CHARGED_AT_ONCE)
        return;
    atomic_fetch_add_explicit(&spent, owed, memory_order_relaxed);
    owed = 0;
}

void request_session_count(uint16_t request_class)
{
    atomic_fetch_add_explicit(&requests_begun[request_class], 1, memory_order_relaxed);
}

/* False if the thread is to end. */
static bool sleep_for(uint64_t nanoseconds)
{
    uint64_t end = clock_now(CLOCK_MONOTONIC) + nanoseconds;
    const struct timespec deadline = {(time_t)(end / NANOSECONDS_PER_SECOND),
                                      (long)(end % NANOSECONDS_PER_SECOND)};
    pthread_mutex_lock(&lock);
    while (!should_end && pthread_cond_timedwait(&told_to_end, &lock, &deadline) == 0)
        continue;
    bool goes_on = !should_end;
    pthread_mutex_unlock(&lock);
    return goes_on;
}

/* So that a program's own rhythm cannot fall into step with the bursts. */
static uint64_t roughly(uint64_t length)
{
    return length / 2 + clock_now(CLOCK_MONOTONIC) * 2654435761U % length;
}

static void end_session(uint64_t *session)
{
    if (*session)
        stop_event_session(*session);
    *session = 0;
}

static bool start_watching(void)
{
    if (start_event_session(pacer.providers, pacer.provider_count, &pacer.watching) >= 0)
        return true;
    pacer.watching = 0;
    return false;
}

static bool start_counting(void)
{
    const struct provider_config provider = {u"" COUNTING_PROVIDER, UINT64_MAX, LEVEL_INFORMATIONAL,
                                             NULL};
    if (!pacer.counting && start_event_session(&provider, 1, &pacer.counting) < 0)
        pacer.counting = 0;
    return pacer.counting != 0;
}

static void log_unwatched(uint64_t *since)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    struct {
        uint64_t nanoseconds;
        struct unwatched_requests classes[CLASSES_IN_A_FACT];
    } fact = {.nanoseconds = now - *since};
    size_t count = 0;
    for (uint32_t i = 0; i < REQUEST_CLASS_COUNT; i++) {
        if (requests_begun[i])
            fact.classes[count++] =
                (struct unwatched_requests){i, atomic_exchange(&requests_begun[i], 0)};
        if (count == CLASSES_IN_A_FACT || i + 1 == REQUEST_CLASS_COUNT) {
            jitagent_fact(FACT_WATCH_RESTS, &fact,
                          sizeof fact.nanoseconds + count * sizeof *fact.classes);
            count = 0;
        }
    }
    *since = now;
}

/* The facts enclose both switches, during which some events come and others do not. Each tick is
 * logged, since a recording or one of its windows may end at any time. */
static bool rest(uint64_t burst_start, uint64_t length)
{
    uint64_t since = clock_now(CLOCK_MONOTONIC);
    const uint64_t end = since + length;
    const uint64_t burst_length = since - burst_start;
    for (size_t i = 0; i < REQUEST_CLASS_COUNT; i++)
        atomic_store_explicit(&requests_begun[i], 0, memory_order_relaxed);
    jitagent_fact(FACT_WATCH_PAUSES, &burst_length, sizeof burst_length);
    end_session(&pacer.watching);
    bool goes_on = true;
    while (goes_on && !pacer.watching) {
        goes_on = sleep_for(since < end ? SMALLER(end - since, TICK) : TICK);
        if (goes_on && clock_now(CLOCK_MONOTONIC) >= end)
            start_watching();
        log_unwatched(&since);
    }
    if (goes_on)
        jitagent_fact(FACT_WATCH_BEGINS, "", 0);
    return goes_on;
}

/* Returns how long a rest would earn what the time since `start` has cost too much. */
static uint64_t settle(uint64_t start, uint64_t processor_start)
{
    uint64_t length = clock_now(CLOCK_MONOTONIC) - start;
    uint64_t used = clock_now(CLOCK_PROCESS_CPUTIME_ID) - processor_start;
    uint64_t earned = LARGER(length, used) / BUDGET_PARTS + 1;
    uint64_t cost = atomic_exchange(&spent, 0);
    cost = SMALLER(cost, used); /* it is only an estimate */
    uint64_t funds = pacer.saved + earned;
    pacer.saved = funds > cost ? SMALLER(funds - cost, MOST_SAVED) : 0;
    return funds < cost ? (uint64_t)((double)(cost - funds) / (double)earned * (double)length) : 0;
}

/* Bursts last 1, 2, 1, 4, 1, 2, 1, 8... ticks. So each length gets the same time in all, and a
 * long request is seen whole now and then. */
static void *pace(void *unused)
{
    for (bool goes_on = true; goes_on;) {
        uint64_t start = clock_now(CLOCK_MONOTONIC);
        uint64_t processor_start = clock_now(CLOCK_PROCESS_CPUTIME_ID);
        int doublings = __builtin_ctz((pacer.bursts + 1) | 1U << MOST_DOUBLINGS);
        if (!sleep_for(roughly(TICK << doublings)))
            break;
        uint64_t length = settle(start, processor_start);
        if (length && start_counting()) {
            pacer.bursts++;
            goes_on = rest(start, roughly(LARGER(length, TICK / 10)));
        } else if (pacer.saved >= MOST_SAVED / 10) {
            pacer.bursts = 0;
            end_session(&pacer.counting);
        }
    }
    return unused;
}

static void prepare_condition(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&told_to_end, &attributes);
    pthread_condattr_destroy(&attributes);
}

void request_session_start(const struct provider_config *providers, uint32_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_condition);
    pacer = (struct pacer){providers, count, .saved = MOST_SAVED};
    should_end = false;
    spent = 0;
    if (!start_watching())
        jitagent_warn("the runtime refuses another EventPipe session, so there are no requests");
    else if (pthread_create(&pacer.thread, NULL, pace, NULL) == 0)
        has_thread = true;
}

/* True if the caller has a thread to wait for. */
static bool tell_to_end(void)
{
    pthread_mutex_lock(&lock);
    should_end = true;
    pthread_mutex_unlock(&lock);
    return atomic_exchange(&has_thread, false) && pthread_cond_signal(&told_to_end) == 0;
}

void request_session_stop(void)
{
    if (tell_to_end())
        pthread_join(pacer.thread, NULL);
    end_session(&pacer.watching);
    end_session(&pacer.counting);
}

void request_session_abandon(void)
{
    const struct timespec deadline = deadline_after(1);
    if (tell_to_end())
        pthread_timedjoin_np(pacer.thread, NULL, &deadline);
}
