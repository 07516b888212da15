/* Boils a run of log records down to those that still say something at its end: the modules and the
 * code that are alive, and which events are on. A segment of a log begins with these, and so does a
 * window's copy of one. Running out of memory is an error. All zeros is empty. */
#ifndef COMMON_LIVE_CODE_H
#define COMMON_LIVE_CODE_H

#include "common/code_record.h"

struct live_item;

struct live_code {
    void *code;                        /* a tree by address */
    void *modules;                     /* a tree by id */
    struct live_item *oldest, *newest; /* all of them, in the order of their times */
    void *groups;                      /* a tree of at most one: which events are on */
    bool out_of_memory;
};

/* Borrows the record's bytes, which are of a log of version 2. */
void live_code_apply(struct live_code *live, const struct code_record *record);

/* Hands out whole records by rising time. False if `take` is, or if memory has run out. */
bool live_code_each(const struct live_code *live,
                    bool (*take)(void *context, const struct jitagent_log_record *), void *context);

void live_code_free(struct live_code *live);

#endif
