/* Reads a code log's batches of labels and facts. It borrows the record's bytes. */
#ifndef TOOLS_FORMATS_LABEL_BATCH_H
#define TOOLS_FORMATS_LABEL_BATCH_H

#include "agent/include/jitagent_label_log.h"
#include "common/code_record.h"

struct label_batch {
    struct jitagent_log_batch head;
    const char *keys[JITAGENT_MAX_LABEL_KEYS];
    bool is_malformed;

    struct cursor threads, entries; /* what is still to be read */
    uint32_t threads_left;
    uint32_t tid;
};

struct label_entry {
    struct jitagent_log_entry head; /* the key of a label is one of the batch's */
    uint32_t tid;
    struct cursor data;
};

static inline bool record_is_batch(const struct code_record *record)
{
    return record->type == JITAGENT_LOG_EVENT && record->event.type == JITAGENT_LOG_BATCH;
}

void label_batch_open(struct label_batch *batch, struct cursor body);

/* False at the end, or where the batch is malformed. */
bool label_batch_next(struct label_batch *batch, struct label_entry *entry);

#endif
