#include "tools/formats/code_log.h"

#include "tools/base/message.h"

bool code_log_open(struct code_log *log, const char *path, struct cursor bytes)
{
    *log = (struct code_log){.path = path, .bytes = bytes, .limit = UINT64_MAX};
    struct jitagent_log_header *header = &log->header;
    cursor_copy(&bytes, header, sizeof *header);
    header->boot_id[sizeof header->boot_id - 1] = '\0';
    header->runtime[sizeof header->runtime - 1] = '\0';
    if (bytes.failed)
        warn("%s: cut at offset %zu, inside the header; ignoring it", path, bytes.size);
    else if (memcmp(header->magic, JITAGENT_LOG_MAGIC, sizeof header->magic) != 0)
        warn("%s: no code log starts at offset 0; ignoring it", path);
    else if (header->version != JITAGENT_LOG_VERSION)
        warn("%s: code log version %u at offset 8 needs a newer jitagent; ignoring it", path,
             header->version);
    else if (header->header_size < sizeof *header || header->header_size % 8 ||
             header->header_size > bytes.size || header->committed < header->header_size)
        warn("%s: damaged header at offset 12; ignoring it", path);
    else
        log->bytes.at = header->header_size;
    return log->bytes.at != 0;
}

static bool parse_code(struct code_record *record, struct cursor *body, size_t fixed_size)
{
    struct jitagent_log_code *code = &record->code;
    cursor_copy_sized(body, code, sizeof *code, fixed_size);
    record->offsets = (const struct jitagent_offset *)cursor_take(
        body, (uint64_t)code->offset_count * sizeof *record->offsets);
    if (record->type == JITAGENT_LOG_CODE_LOAD) {
        record->name = cursor_string(body);
        record->tier = cursor_string(body);
        record->bytes = code->byte_count ? cursor_take(body, code->byte_count) : NULL;
    }
    return code->size && code->size <= UINT64_MAX - code->address &&
           (!code->byte_count || code->byte_count == code->size);
}

static bool parse_body(struct code_record *record, struct cursor *body, size_t fixed_size)
{
    if (record->type != JITAGENT_LOG_MODULE_LOAD && record->type != JITAGENT_LOG_MODULE_UNLOAD)
        return parse_code(record, body, fixed_size);
    cursor_copy_sized(body, &record->module, sizeof record->module, fixed_size);
    if (record->type == JITAGENT_LOG_MODULE_LOAD) {
        record->name = cursor_string(body);
        record->path = cursor_string(body);
    }
    return true;
}

static bool stop_at_damage(struct code_log *log, const char *what)
{
    warn("%s: %s at offset %zu; code logged after that has no name, or that of the code whose "
         "address it took",
         log->path, what, log->bytes.at);
    log->damaged = true;
    return false;
}

bool code_log_next(struct code_log *log, struct code_record *record)
{
    const struct jitagent_log_header *live = (const void *)log->bytes.data;
    uint64_t committed = __atomic_load_n(&live->committed, __ATOMIC_ACQUIRE);
    while (!log->damaged && log->bytes.at < SMALLER(committed, log->limit)) {
        struct cursor body = cursor_from(&log->bytes, log->bytes.at);
        struct jitagent_log_record head;
        cursor_copy(&body, &head, sizeof head);
        if (!body.failed && (head.size < sizeof head || head.size % 8 || head.fixed_size % 8 ||
                             head.size > JITAGENT_LOG_MAX_RECORD))
            return stop_at_damage(log, "damaged record");
        body = cursor_slice(&body, 0, head.size);
        if (body.failed)
            return stop_at_damage(log, "the log is cut in the record");
        if (jitagent_log_checksum(body.data, body.size) != head.checksum)
            return stop_at_damage(log, "damaged record");
        body.at = sizeof head;
        *record = (struct code_record){.type = head.type, .time = head.time, .tid = head.tid};
        /* A later writer may add types, which an older reader can do without. */
        bool is_known =
            head.type >= JITAGENT_LOG_MODULE_LOAD && head.type < JITAGENT_LOG_TYPE_COUNT;
        if (is_known && (!parse_body(record, &body, head.fixed_size) || body.failed))
            return stop_at_damage(log, "malformed record");
        log->bytes.at += head.size;
        if (is_known)
            return true;
    }
    return false;
}
