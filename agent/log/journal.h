/* The agent's own copy of the records that tell of code, out of everybody's reach. Each segment of
 * the log begins with it, so whatever happens to the files, the next one knows what is alive.
 *
 * It lies in chunks of memory. A full one moves to a file without a name, if the disk has room.
 * Every change shows in one store, since another thread may fork at any moment. The caller holds
 * the agent's lock, except for the functions of a `journal_view`. */
#ifndef AGENT_LOG_JOURNAL_H
#define AGENT_LOG_JOURNAL_H

#include "agent/config.h"
#include "common/code_record.h"

/* The code in this range may be other than the records say. All zeros is none. */
struct lost_range {
    uint64_t start, end;
};

/* Widens it by the code that a lost record would have replaced. False if there is no change. */
bool lost_range_add(struct lost_range *range, const struct jitagent_log_record *record);

/* `config` is borrowed. A fork child keeps what its parent had. */
void journal_open(const struct config *config);
void journal_close(void);

void journal_add(const struct jitagent_log_record *record);

uint64_t journal_size(void);
uint64_t journal_lost_records(void);

/* A cheap guess that errs towards true. */
bool journal_has_dead_code(void);

/* Leaves only what is alive. It may fail, and then changes nothing. */
void journal_compact(void);

/* Hands out all of it in runs of whole records, until `take` fails; returns what that did. */
int journal_copy(int (*take)(void *context, const void *records, size_t size), void *context);

/* The records stay where they are for as long as a view is open. */
struct journal_view {
    struct journal *journal;
    unsigned generation;
    size_t chunk, offset;
};

void journal_view_open(struct journal_view *view);
bool journal_view_next(struct journal_view *view, struct code_record *record);
void journal_view_close(struct journal_view *view);

/* Opens a closed view again where it was. If its records are gone, it starts over and is false. */
bool journal_view_resume(struct journal_view *view);

#endif
