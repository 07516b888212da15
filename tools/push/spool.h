/* The requests that wait to be sent: a directory with a file for each, named so that the oldest
 * sorts first whatever the clock did. One process adds files and another takes them away.
 *
 * A file is the line "jitagent-spool 1 PROTOCOL ENCODING CRC32 SUBJECT" and then the request's
 * body. It has no URL and no header, so no secret. */
#ifndef TOOLS_PUSH_SPOOL_H
#define TOOLS_PUSH_SPOOL_H

#include "common/cursor.h"
#include "tools/base/error.h"
#include "tools/base/memory.h"

enum {
    SPOOL_WORD_SIZE = 16,
    SPOOL_SUBJECT_SIZE = 256,
};

struct spool_entry {
    char protocol[SPOOL_WORD_SIZE];
    char encoding[SPOOL_WORD_SIZE];   /* "gzip" or "identity" */
    char subject[SPOOL_SUBJECT_SIZE]; /* for messages; printable */
    struct cursor body;
};

/* Names are "WINDOW.NUMBER". */
struct spool_names {
    VECTOR(char *) oldest_first;
};

bool spool_add(const char *spool, const char *window, unsigned number,
               const struct spool_entry *entry, struct error *error);

/* The entry borrows from `file`. False if that is damaged. */
bool spool_parse(struct spool_entry *entry, struct cursor file);

struct spool_names spool_list(const char *spool);
void spool_names_free(struct spool_names *names);

static inline bool spool_is_same_window(const char *left, const char *right)
{
    return strncmp(left, right, strcspn(left, ".") + 1) == 0;
}

/* False if it was gone already. */
bool spool_remove(const char *spool, const char *name);

/* Removes the oldest windows until the rest take up at most `size` bytes, but never the newest.
 * Returns how many entries went, and counts the windows. */
size_t spool_trim(const char *spool, uint64_t size, size_t *windows);

#endif
