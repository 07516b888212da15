/* What the values of pprof's samples mean: each sample type becomes an event of some view. */
#ifndef TOOLS_FORMATS_PPROF_COLUMNS_H
#define TOOLS_FORMATS_PPROF_COLUMNS_H

#include "tools/formats/pprof/message.h"
#include "tools/formats/profile.h"

enum {
    MOST_PPROF_COLUMNS = 64
};

struct pprof_column {
    const char *type, *unit;
    uint64_t factor;      /* to nanoseconds or bytes */
    uint64_t least, sum;  /* of its values but 0, times that */
    uint64_t value_count; /* of those */
    const struct pprof_column
        *counter;              /* the column that tells how many samples a value stands for */
    uint64_t grain;            /* or else what one is taken to be worth */
    enum period_unit measures; /* unknown if it just counts samples */
    uint16_t event;            /* 0 if it only serves as a counter */
};

/* Adds the events, first the one that the file prefers. `columns` is zeroed and has room for the
 * most. */
void pprof_add_events(struct profile *profile, struct pprof_message *message,
                      struct pprof_column *columns);

#endif
