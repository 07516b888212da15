#include "tools/formats/label_batch.h"

void label_batch_open(struct label_batch *batch, struct cursor body)
{
    *batch = (struct label_batch){0};
    cursor_copy(&body, &batch->head, sizeof batch->head);
    batch->is_malformed = batch->head.key_count > JITAGENT_MAX_LABEL_KEYS;
    for (uint32_t i = 0; !batch->is_malformed && i < batch->head.key_count; i++) {
        batch->keys[i] = cursor_string(&body);
        batch->is_malformed = !*batch->keys[i] || strchr(batch->keys[i], '=');
    }
    batch->is_malformed |= body.failed;
    batch->threads = body;
    batch->threads_left = batch->head.thread_count;
}

static struct cursor take_part(struct cursor *whole, size_t size)
{
    struct cursor part = cursor_slice(whole, whole->at, size);
    cursor_take(whole, size);
    return part;
}

static bool is_sound(const struct label_batch *batch, struct jitagent_log_entry head)
{
    bool has_key = head.key < batch->head.key_count;
    switch (head.kind) {
    case JITAGENT_ENTRY_TEXT: return has_key && head.size <= JITAGENT_MAX_LABEL_VALUE;
    case JITAGENT_ENTRY_NUMBER: return has_key && head.size == sizeof(uint64_t);
    case JITAGENT_ENTRY_REMOVE: return has_key;
    default: return true;
    }
}

bool label_batch_next(struct label_batch *batch, struct label_entry *entry)
{
    while (!batch->is_malformed && !cursor_left(&batch->entries) && batch->threads_left) {
        struct jitagent_log_thread thread;
        cursor_copy(&batch->threads, &thread, sizeof thread);
        batch->entries = take_part(&batch->threads, thread.size);
        batch->tid = thread.tid;
        batch->threads_left--;
        batch->is_malformed = batch->threads.failed;
    }
    if (batch->is_malformed || !cursor_left(&batch->entries))
        return false;
    cursor_copy(&batch->entries, &entry->head, sizeof entry->head);
    entry->tid = batch->tid;
    entry->data = take_part(&batch->entries, entry->head.size);
    batch->is_malformed = batch->entries.failed || !is_sound(batch, entry->head);
    return !batch->is_malformed;
}
