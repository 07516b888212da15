/* The files of a code log: what a segment is called, and when it may go.
 *
 * A reader that will need a directory's segments from some time on holds a lock on the directory,
 * over the bytes from that time up. The kernel ends it with the reader, and it shows in every
 * container. A segment that is being written, or that a fork child inherits, has a `flock`. */
#ifndef COMMON_LOG_FILES_H
#define COMMON_LOG_FILES_H

#include "agent/include/jitagent_log.h"

#include <stdbool.h>

enum {
    LOG_NAME_SIZE = 96
};

/* Of the segment that has this header, and of the one that it inherits from. */
void log_name(char name[LOG_NAME_SIZE], const struct jitagent_log_header *header);
void log_parent_name(char name[LOG_NAME_SIZE], const struct jitagent_log_header *header);

/* Locks `size` bytes of an open directory, or with 0 all from `start` up, and lets go of those
 * below. */
void directory_lock(int directory, uint64_t start, uint64_t size);

/* Whether another opening of the directory has a lock in the range. */
bool directory_is_locked(int directory, uint64_t start, uint64_t size);

/* Removes a segment that the agent has left, unless it is needed. False if a reader needs it, and
 * with it all later ones. */
bool log_remove_segment(int directory, const char *name);

#endif
