/* How a code log holds threads' labels and facts. See docs/reference/formats.md. */
#ifndef JITAGENT_LABEL_LOG_H
#define JITAGENT_LABEL_LOG_H

#include <stdint.h>

/* The type of an event record that is a batch. It has no frames and no fields. Its body is a
 * struct jitagent_log_batch, `key_count` terminated keys, and `thread_count` times a struct
 * jitagent_log_thread with its entries. Nothing in the body is aligned. */
#define JITAGENT_LOG_BATCH 0x8000

/* In the event's `flags`. */
enum jitagent_log_batch_flags {
    /* Entries are being held back, so nothing is known beyond `complete_until`. */
    JITAGENT_BATCH_MORE_IS_DUE = 1 << 0,
    /* The batches from the first of these to the second repeat the labels of every thread that has
     * any. Each segment has such a restatement near its start. */
    JITAGENT_BATCH_BEGINS_RESTATEMENT = 1 << 1,
    JITAGENT_BATCH_ENDS_RESTATEMENT = 1 << 2,
};

struct jitagent_log_batch {
    uint64_t sequence;       /* counts the batches of a log from 0, so that a gap shows */
    uint64_t complete_until; /* no later batch has news from before this */
    uint32_t key_count;
    uint32_t thread_count;
};

struct jitagent_log_thread {
    uint32_t tid;
    uint32_t size; /* of the entries behind it, which are in order of time */
};

enum jitagent_log_entry_kind {
    JITAGENT_ENTRY_TEXT = 1,   /* the key's value, not terminated */
    JITAGENT_ENTRY_NUMBER = 2, /* the same in eight bytes */
    JITAGENT_ENTRY_REMOVE = 3,
    JITAGENT_ENTRY_CLEAR = 4,
    JITAGENT_ENTRY_LOST = 5, /* entries are missing; until a clear, keys not set anew are unknown */
    JITAGENT_ENTRY_FACT = 6, /* `key` is its type */
};

/* Followed by `size` bytes. */
struct __attribute__((packed)) jitagent_log_entry {
    uint64_t time;
    uint16_t size;
    uint8_t kind;
    uint8_t key; /* an index into the batch's keys */
};

#endif
