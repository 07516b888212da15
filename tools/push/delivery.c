#include "tools/push/delivery.h"

#include "tools/base/files.h"
#include "tools/base/mapped_file.h"
#include "tools/base/message.h"
#include "tools/push/spool.h"
#include "tools/push/verdict.h"

#include <errno.h>

#define FIRST_PAUSE (500 * NANOSECONDS_PER_MILLISECOND)
#define LONGEST_PAUSE (30 * NANOSECONDS_PER_SECOND)
#define REMINDER_INTERVAL (60 * NANOSECONDS_PER_SECOND)

enum {
    LONGEST_RETRY_AFTER = 3600, /* seconds; Pyroscope takes nothing older */
    FAILURES_BEFORE_OVERTAKING = 3,
};

/* Requests of one window that are sent side by side, since a store may answer only after its next
 * write to storage. */
struct batch {
    size_t count;
    const char *names[MOST_EXCHANGES];
    struct mapped_file files[MOST_EXCHANGES];
    struct spool_entry entries[MOST_EXCHANGES];
    struct exchange exchanges[MOST_EXCHANGES];
};

static bool is_due(struct reminder *reminder, long status)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (reminder->time && reminder->status == status && now - reminder->time < REMINDER_INTERVAL)
        return false;
    *reminder = (struct reminder){now, status};
    return true;
}

/* One that was dropped meanwhile has been counted. */
static void settle(struct delivery *delivery, const char *name, atomic_size_t *count)
{
    if (spool_remove(delivery->spool, name)) {
        ++*count;
    } else if (errno != ENOENT && !delivery->is_stuck) {
        warn("nothing more is pushed: cannot remove %s/%s: %s", delivery->spool, name,
             strerror(errno));
        delivery->is_stuck = true;
    }
}

static void add_to_batch(struct delivery *delivery, struct batch *batch, const char *name)
{
    struct mapped_file *file = &batch->files[batch->count];
    struct spool_entry *entry = &batch->entries[batch->count];
    char *path = path_join(delivery->spool, name);
    bool is_open = mapped_file_open(file, path);
    bool is_gone = !is_open && errno == ENOENT;
    const char *problem =
        !is_open                                        ? strerror(errno)
        : !spool_parse(entry, mapped_file_cursor(file)) ? "it is damaged"
        : strcmp(entry->protocol, delivery->client.destination->protocol->name) != 0
            ? "it is for another protocol"
            : NULL;
    if (!problem) {
        batch->exchanges[batch->count] =
            (struct exchange){.body = entry->body, .encoding = entry->encoding};
        batch->names[batch->count++] = name;
    } else if (!is_gone) {
        warn("%s is dropped: %s", path, problem);
        settle(delivery, name, &delivery->tally->dropped);
    }
    if (problem && is_open)
        mapped_file_close(file);
    free(path);
}

static void tell_of_outage(struct delivery *delivery, long status, const char *reason)
{
    if (is_due(&delivery->outage, status))
        warn("cannot push to %s: %s; profiles wait in %s", delivery->client.destination->url,
             reason, delivery->spool);
}

/* False if it is to be sent again. */
static bool take_answer(struct delivery *delivery, const struct batch *batch, size_t index,
                        const struct credentials *credentials)
{
    const struct exchange *exchange = &batch->exchanges[index];
    struct tally *tally = delivery->tally;
    struct verdict verdict =
        verdict_on(exchange, delivery->client.destination->protocol, credentials);
    if (verdict.outcome == TO_BE_RETRIED) {
        uint64_t pause = SMALLER(exchange->retry_after, (uint64_t)LONGEST_RETRY_AFTER);
        delivery->paused_until = LARGER(delivery->paused_until, clock_now(CLOCK_MONOTONIC) +
                                                                    pause * NANOSECONDS_PER_SECOND);
        tell_of_outage(delivery, exchange->status, verdict.reason);
        return false;
    }
    settle(delivery, batch->names[index],
           verdict.outcome == ACCEPTED ? &tally->accepted : &tally->refused);
    if (verdict.outcome == REFUSED && is_due(&delivery->refusal, exchange->status))
        warn("the store refused %s (%zu refused so far): %s", batch->entries[index].subject,
             (size_t)tally->refused, verdict.reason);
    if (verdict.outcome == ACCEPTED && *verdict.reason && is_due(&delivery->warning, 0))
        warn("the store took %s, and says: %s", batch->entries[index].subject, verdict.reason);
    return true;
}

/* Returns how many are to be sent again. */
static size_t send_batch(struct delivery *delivery, struct batch *batch)
{
    struct credentials credentials;
    struct error error = {0};
    size_t left = batch->count;
    if (credentials_read(&credentials, delivery->client.destination, &error)) {
        client_post(&delivery->client, &credentials, batch->exchanges, batch->count);
        for (size_t i = 0; i < batch->count; i++)
            left -= take_answer(delivery, batch, i, &credentials);
    } else {
        tell_of_outage(delivery, -1, error.message);
    }
    credentials_free(&credentials);
    for (size_t i = 0; i < batch->count; i++)
        mapped_file_close(&batch->files[i]);
    return left;
}

/* The pause is between a half and the whole of its length, so that a fleet does not come back at
 * one moment. */
static uint64_t back_off(struct delivery *delivery)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t pause = SMALLER(FIRST_PAUSE << SMALLER(delivery->failures, 16U), LONGEST_PAUSE);
    delivery->failures++;
    return LARGER(now + pause / 2 + hash_word(now) % (pause / 2), delivery->paused_until);
}

/* A store that keeps failing with a plain 500 may choke on this one request. Then the others go
 * first, from a place that moves on with each failure. */
static size_t first_to_send(const struct delivery *delivery, size_t count)
{
    bool overtakes =
        count && delivery->failures >= FAILURES_BEFORE_OVERTAKING && delivery->outage.status == 500;
    return overtakes ? (delivery->failures - FAILURES_BEFORE_OVERTAKING + 1) % count : 0;
}

/* False if the store failed. While it does, it gets one request at a time. */
static bool send_listed(struct delivery *delivery, char *const names[], size_t count)
{
    struct batch *batch = allocate(1, sizeof *batch);
    bool is_sent = true;
    for (size_t i = first_to_send(delivery, count); i < count && is_sent && !delivery->is_stuck;) {
        const char *first = names[i];
        size_t most = delivery->failures ? 1 : MOST_EXCHANGES;
        batch->count = 0;
        while (i < count && batch->count < most && spool_is_same_window(first, names[i]))
            add_to_batch(delivery, batch, names[i++]);
        size_t left = batch->count ? send_batch(delivery, batch) : 0;
        is_sent = !left;
        if (left < batch->count)
            delivery->failures = 0;
    }
    free(batch);
    return is_sent;
}

uint64_t deliver(struct delivery *delivery)
{
    for (;;) {
        struct spool_names names = spool_list(delivery->spool);
        size_t count = names.oldest_first.count;
        bool is_sent = send_listed(delivery, names.oldest_first.items, count);
        spool_names_free(&names);
        if (!is_sent)
            return back_off(delivery);
        if (!count || delivery->is_stuck)
            break;
    }
    if (delivery->outage.time && !delivery->is_stuck)
        inform("no more profiles wait for the store");
    delivery->outage = (struct reminder){0};
    return 0;
}
