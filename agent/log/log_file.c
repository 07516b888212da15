/* Each record goes to the log, or to one log for each recorder's directory, and to the journal.
 * This file decides when a log turns to a new segment: when the old one is mostly about the past,
 * and when it can no longer be written. */
#include "agent/log/log_file.h"

#include "agent/arch/arch.h"
#include "agent/host/warning.h"
#include "agent/log/segments.h"
#include "common/procfs.h"

#include <stdatomic.h>
#include <unistd.h>

enum {
    SEGMENT_SIZE = 8 << 20,
    LEAST_PAUSE = 20000000, /* nanoseconds between tries to take up a log again */
    PAUSE_FOR_EFFORT = 20,  /* and this many times as long as the last try took */
};

struct log {
    struct segments segments;
    uint64_t gap_start;
    uint64_t next_try;
    uint64_t header_stored_at;
    int failure; /* while it is set, records are only counted */
    bool is_used;
    bool told_of_failure, told_of_change;
};

static struct log logs[LOG_FILE_MOST_DIRECTORIES];
static struct {
    size_t log_count; /* those from here on have never been used */
    struct jitagent_log_header process;
    uint64_t size_limit;
    uint64_t logged;  /* since the journal was compacted */
    uint64_t kept;    /* what that left of it */
    uint64_t refused; /* calls that made no record */
} state;
static atomic_uint_fast64_t unrecorded_drops;

#define each_log(log)                                                                              \
    for (struct log * (log) = logs; (log) < logs + state.log_count; (log)++)                       \
        if ((log)->is_used)

static uint64_t segment_size(void)
{
    return SMALLER(state.size_limit / 4, SEGMENT_SIZE);
}

static void compact(void)
{
    journal_compact();
    state.logged = 0;
    state.kept = journal_size();
}

static int turn(struct log *log, uint64_t now)
{
    struct segments *segments = &log->segments;
    int result =
        segments_turn(segments, now, log->gap_start, state.refused + journal_lost_records());
    if (result == -ENOSPC || result == -EDQUOT)
        segments_prune(segments, 0);
    if (result != 0)
        return result;
    segments_prune(segments, state.size_limit -
                                 SMALLER(state.size_limit, 2 * LARGER(state.kept, segment_size())));
    log->failure = 0;
    log->gap_start = 0;
    return 0;
}

/* Twice what is alive, so that copying that stays a small part of the work. */
static void turn_if_due(uint64_t now)
{
    if (state.logged < LARGER(segment_size(), state.kept))
        return;
    bool is_mostly_events = journal_size() - state.kept < state.logged / 2;
    if (!is_mostly_events && !journal_has_dead_code())
        return;
    compact();
    each_log (log) {
        if (!log->failure)
            turn(log, now);
    }
}

static void try_to_resume(struct log *log, uint64_t now)
{
    if (now < log->next_try)
        return;
    uint64_t began = clock_now(CLOCK_MONOTONIC);
    if (journal_size() > state.kept + state.kept / 4 && journal_size() > owned_file_room() / 2)
        compact();
    if (turn(log, now) != 0) {
        uint64_t effort = clock_now(CLOCK_MONOTONIC) - began;
        log->next_try = now + LARGER(LEAST_PAUSE, PAUSE_FOR_EFFORT * effort);
    }
}

static void handle_failure(struct log *log, int cause, uint64_t now)
{
    struct segments *segments = &log->segments;
    bool is_gone = cause == -ESTALE || cause == -ENOENT;
    if (is_gone && !log->told_of_change)
        warning("%s was removed or changed; the log goes on in a new file", segments->file.path);
    log->told_of_change |= is_gone;
    log->failure = cause;
    log->gap_start = is_gone ? segments->header.created + 1 : 0;
    try_to_resume(log, now);
    if (!log->failure)
        return;
    log->gap_start = is_gone ? log->gap_start : now;
    segments->header.stopped = now;
    if (!log->told_of_failure)
        warning("cannot extend %s: %s; new code has no name until that changes",
                segments->file.path, owned_file_error(cause));
    log->told_of_failure = true;
}

/* Counts are stored now and then, and at the end. */
static void store_header_soon(struct log *log, uint64_t now)
{
    if (now - log->header_stored_at < LEAST_PAUSE)
        return;
    log->header_stored_at = now;
    segments_store_header(&log->segments);
}

static void count_loss(struct log *log, const struct jitagent_log_record *record)
{
    struct jitagent_log_header *header = &log->segments.header;
    struct lost_range range = {header->lost_start, header->lost_end};
    if (lost_range_add(&range, record))
        log->header_stored_at = 0;
    header->lost_start = range.start;
    header->lost_end = range.end;
    header->dropped += record->type != JITAGENT_LOG_EVENT;
    store_header_soon(log, record->time);
}

static int write_record(struct log *log, const struct jitagent_log_record *record)
{
    if (log->failure)
        try_to_resume(log, record->time);
    /* A new segment that cannot take the record either is not followed by yet another at once. */
    for (int tries = 0; !log->failure; tries++) {
        int result = segments_append(&log->segments, record);
        if (result == 0)
            return 0;
        log->next_try = tries ? record->time + LEAST_PAUSE : 0;
        handle_failure(log, result, record->time);
    }
    count_loss(log, record);
    return log->failure;
}

static void describe_process(const struct config *config)
{
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) != 0)
        pid_namespace.st_ino = 0;
    state.process = (struct jitagent_log_header){
        .magic = JITAGENT_LOG_MAGIC,
        .version = JITAGENT_LOG_VERSION,
        .header_size = sizeof state.process,
        .process = {.pid = (uint32_t)getpid(),
                    .start_ticks = procfs_start_ticks("/proc/self/stat")},
        .pid_namespace = pid_namespace.st_ino,
        .machine = ARCH_ELF_MACHINE,
        .flags = config->recorder ? JITAGENT_LOG_IS_FOR_RECORDERS : 0,
    };
    procfs_boot_id(state.process.boot_id);
    memcpy(state.process.runtime, config->runtime, sizeof state.process.runtime);
}

static int start_log(struct log *log, const struct config *place, struct segments *parent)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    memset(log, 0, sizeof *log);
    log->is_used = true;
    state.log_count = LARGER(state.log_count, (size_t)(log - logs) + 1);
    struct segments *segments = &log->segments;
    segments->place = *place;
    segments->header = state.process;
    segments->header.began = now;
    log->failure = parent ? segments_inherit(segments, parent, now) : turn(log, now);
    if (!log->failure) {
        state.process.process.exec_count = segments->header.process.exec_count + 1;
        return 0;
    }
    log->gap_start = now;
    log->next_try = now + LEAST_PAUSE;
    log->told_of_failure = true;
    warning("cannot write a code log in %s: %s; set JITAGENT_DIR to a writable directory",
            place->directory,
            log->failure == -EPERM && place->directory_is_default
                ? "it is not a directory that only this user can write"
                : owned_file_error(log->failure));
    return log->failure;
}

int log_file_open(const struct config *config)
{
    /* A parent's markers were not inherited, so there are only its descriptors to let go of. */
    static struct segments parent;
    bool is_fork_child = logs[0].is_used;
    if (is_fork_child)
        parent = logs[0].segments;
    each_log (log) {
        if (log != logs)
            owned_file_close(&log->segments.file);
        owned_file_close(&log->segments.inherited);
        log->is_used = false;
    }
    state.size_limit = config->size_limit;
    state.refused = 0;
    owned_file_limit_size(config->size_limit);
    journal_open(config);
    describe_process(config);
    int result = start_log(logs, config, is_fork_child ? &parent : NULL);
    owned_file_close(&parent.file);
    return result;
}

static struct log *log_in(const char *directory)
{
    each_log (log) {
        if (strcmp(log->segments.place.directory, directory) == 0)
            return log;
    }
    return NULL;
}

void log_file_add_directory(const struct config *place)
{
    struct log *log = logs;
    while (log < logs + COUNT_OF(logs) && log->is_used)
        log++;
    if (log < logs + COUNT_OF(logs) && !log_in(place->directory))
        start_log(log, place, NULL);
}

void log_file_remove_directory(const char *directory)
{
    struct log *log = log_in(directory);
    if (!log)
        return;
    segments_close(&log->segments);
    log->is_used = false;
}

uint64_t log_file_newest_start(void)
{
    uint64_t newest = 0;
    each_log (log)
        newest = LARGER(newest, LARGER(log->segments.header.created, log->segments.header.resumed));
    return newest;
}

const struct jitagent_log_identity *log_file_identity(void)
{
    return &logs[0].segments.header.process;
}

static void record_drops(void)
{
    if (!unrecorded_drops)
        return;
    uint64_t count = atomic_exchange(&unrecorded_drops, 0);
    state.refused += count;
    each_log (log) {
        log->segments.header.dropped += count;
        segments_store_header(&log->segments);
    }
}

static void tend(struct log *log, uint64_t now)
{
    int result = log->failure ? 0 : segments_check(&log->segments);
    if (log->failure)
        try_to_resume(log, now);
    else if (result != 0)
        handle_failure(log, result, now);
}

void log_file_tend(void)
{
    each_log (log) {
        if (log->failure || !segments_look_untouched(&log->segments))
            tend(log, clock_now(CLOCK_MONOTONIC));
    }
}

void log_file_settle(void)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    record_drops();
    each_log (log) {
        log->next_try = 0;
        tend(log, now);
        segments_store_header(&log->segments);
    }
}

void log_file_close(void)
{
    log_file_settle();
    each_log (log)
        log_file_remove_directory(log->segments.place.directory);
    journal_close();
    state.logged = state.kept = 0;
}

void log_file_count_drop(bool has_lock)
{
    unrecorded_drops++;
    if (has_lock)
        record_drops();
}

void log_file_count_dropped_events(unsigned group, uint64_t count)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    each_log (log) {
        if (group < COUNT_OF(log->segments.header.dropped_events))
            log->segments.header.dropped_events[group] += count;
        store_header_soon(log, now);
    }
}

int log_file_write(const struct jitagent_log_record *record, bool is_lasting)
{
    record_drops();
    turn_if_due(record->time);
    int result = 0;
    each_log (log) {
        int written = write_record(log, record);
        result = result ? result : written;
    }
    state.logged += record->size;
    if (is_lasting)
        journal_add(record);
    return result;
}
