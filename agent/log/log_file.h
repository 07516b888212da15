/* This process's log: opening it, and committing one record at a time.
 * What the records say is up to the callers, who hold the agent's lock, except for `count_drop`.
 * Functions return 0 or a negative errno value. */
#ifndef AGENT_LOG_LOG_FILE_H
#define AGENT_LOG_LOG_FILE_H

#include "agent/config.h"
#include "agent/include/jitagent.h"
#include "agent/include/jitagent_log.h"

enum {
    LOG_FILE_MOST_DIRECTORIES = 8
};

/* A record that is being filled in. Its tid and time are this thread's and now.
 * One that is never committed leaves nothing behind. */
struct log_draft {
    struct jitagent_log_record *record;
    char *end;
    bool is_lasting; /* it matters to later segments too */
};

/* Starts a log. In a fork child it continues the one that the parent had open. */
int log_file_open(const struct config *config);
void log_file_close(void);

/* Each recorder that attaches gets a log of its own, which begins with the code that is alive. */
void log_file_add_directory(const struct config *place);
void log_file_remove_directory(const char *directory);

/* Takes up a log that is gone or has stopped. */
void log_file_tend(void);

/* The same without any pause between tries, and it brings the headers up to date. */
void log_file_settle(void);

/* When the newest segment of any log was begun. */
uint64_t log_file_newest_start(void);

/* Who this process is; valid after `log_file_open`, even if that failed. */
const struct jitagent_log_identity *log_file_identity(void);

/* Copies `fixed`, a multiple of eight bytes, and makes room for `variable_size` more. A failure
 * has been reported and counted. */
int log_file_begin(struct log_draft *draft, unsigned type, const void *fixed, size_t fixed_size,
                   size_t variable_size);

/* The same for a record that matters only at its own time. The caller counts failures, of the
 * commit too. */
int log_file_begin_event(struct log_draft *draft, unsigned type, const void *fixed,
                         size_t fixed_size, size_t variable_size);

int log_file_commit(struct log_draft *draft);

/* A record that has only its fixed part. */
int log_file_append(unsigned type, const void *fixed, size_t size);

/* What a commit comes to: a whole record, with its checksum. */
int log_file_write(const struct jitagent_log_record *record, bool is_lasting);

/* Without the lock the log may be closing, so the drop is only noted, until one with it. */
void log_file_count_drop(bool has_lock);

void log_file_count_dropped_events(unsigned group, uint64_t count);

/* Lets the kernel do the copy, so that a bad address is an error and not a fault. */
bool log_draft_add_safely(struct log_draft *draft, const void *data, size_t size);

static inline void log_draft_add(struct log_draft *draft, const void *data, size_t size)
{
    if (size)
        memcpy(draft->end, data, size);
    draft->end += size;
}

/* What `log_draft_add_string` takes up. NULL is the empty string, and a long one is cut. */
static inline size_t log_string_size(const char *string)
{
    return (string ? strnlen(string, JITAGENT_MAX_NAME) : 0) + 1;
}

static inline void log_draft_add_string(struct log_draft *draft, const char *string)
{
    log_draft_add(draft, string, log_string_size(string) - 1);
    *draft->end++ = '\0';
}

#endif
