/* Random logs, replayed against a model, and then damaged at every byte. */
#include "common/live_code.h"
#include "tests/unit/unit.h"

#include "tools/space/jit_code.h"

enum {
    SPACE = 512
};

struct written {
    _Alignas(8) uint8_t bytes[1 << 17];
    size_t size;
    size_t ends[1000];
    size_t count;
};

static void append(struct written *log, uint16_t type, struct jitagent_log_code code, char letter)
{
    struct {
        struct jitagent_log_record head;
        struct jitagent_log_code code;
        char strings[8];
    } record = {{sizeof record, 0, type, sizeof code, 1, log->count}, code, {letter}};
    record.head.checksum = jitagent_log_checksum(&record, sizeof record);
    struct jitagent_log_header header = {JITAGENT_LOG_MAGIC, JITAGENT_LOG_VERSION,
                                         .header_size = sizeof header};
    log->size = LARGER(log->size, sizeof header);
    memcpy(log->bytes + log->size, &record, sizeof record);
    header.committed = log->ends[log->count++] = log->size += sizeof record;
    memcpy(log->bytes, &header, sizeof header);
}

static void write_random_log(struct written *log, size_t count)
{
    while (log->count < count) {
        struct jitagent_log_code code = {.address = random_below(SPACE - 32),
                                         .size = 1 + random_below(32)};
        append(log, random_below(4) ? JITAGENT_LOG_CODE_LOAD : JITAGENT_LOG_CODE_UNLOAD, code,
               (char)('a' + log->count % 26));
    }
}

static void apply_to_model(const struct code_record *record, uint64_t model[SPACE])
{
    uint64_t end = record->code.address + record->code.size;
    for (uint64_t address = record->code.address; address < end; address++) {
        uint64_t replaced = model[address];
        for (size_t other = 0; replaced && other < SPACE; other++)
            model[other] = model[other] == replaced ? 0 : model[other];
        model[address] = record->type == JITAGENT_LOG_CODE_LOAD ? record->time + 1 : 0;
    }
}

TEST(an_address_resolves_to_the_code_of_its_moment)
{
    static struct written log;
    static uint64_t model[SPACE];
    write_random_log(&log, COUNT_OF(log.ends));
    struct code_stream stream = {.references = 1, .format = SOURCE_LOG};
    CHECK(log_reader_open(&stream.log, cursor_over(log.bytes, log.size)));
    struct jit_map map = {0};
    uint32_t last_id = 0;
    for (uint64_t time = 0; time < log.count; time++) {
        const struct code_record *record = code_stream_next(&stream, time);
        CHECK(record && record->time == time);
        apply_to_model(record, model);
        jit_map_apply(&map, record, &stream, &last_id);
        CHECK(!code_stream_next(&stream, time));
        for (uint64_t address = 0; address < SPACE; address++) {
            const struct jit_code *code = jit_map_find(&map, address);
            CHECK((code ? code->load_time + 1 : 0) == model[address]);
            CHECK(!code || code->name[0] == (char)('a' + code->load_time % 26));
        }
    }
    jit_map_clear(&map);
    CHECK(stream.references == 1);
}

static bool keep_record(void *context, const struct jitagent_log_record *record)
{
    struct written *log = context;
    memcpy(log->bytes + log->size, record, record->size);
    log->size += record->size;
    return true;
}

static void replay_all(struct jit_map *map, struct code_stream *stream, const struct written *log)
{
    *stream = (struct code_stream){.references = 1, .format = SOURCE_LOG};
    CHECK(log_reader_open(&stream->log, cursor_over(log->bytes, log->size)));
    uint32_t last_id = 0;
    for (const struct code_record *record; (record = code_stream_next(stream, UINT64_MAX));)
        jit_map_apply(map, record, stream, &last_id);
    CHECK(!stream->log.damage);
}

static void write_log_with_moves(struct written *log)
{
    while (log->count < COUNT_OF(log->ends)) {
        static const uint16_t types[] = {JITAGENT_LOG_CODE_LOAD, JITAGENT_LOG_CODE_LOAD,
                                         JITAGENT_LOG_CODE_MOVE, JITAGENT_LOG_CODE_MOVE,
                                         JITAGENT_LOG_CODE_UNLOAD};
        struct jitagent_log_code code = {.address = 1 + random_below(SPACE - 32),
                                         .size = 4 + 4 * random_below(2),
                                         .method = random_below(SPACE)};
        append(log, types[random_below(COUNT_OF(types))], code, (char)('a' + log->count % 26));
    }
}

TEST(the_live_code_of_a_log_says_what_all_of_it_says)
{
    static struct written log;
    static struct written boiled;
    write_log_with_moves(&log);
    struct live_code live = {0};
    struct log_reader reader;
    CHECK(log_reader_open(&reader, cursor_over(log.bytes, log.size)));
    for (struct code_record record; log_reader_next(&reader, &record);)
        live_code_apply(&live, &record);
    reader.header.committed = boiled.size = sizeof reader.header;
    memcpy(boiled.bytes, &reader.header, sizeof reader.header);
    CHECK(live_code_each(&live, keep_record, &boiled) && boiled.size < log.size / 2);
    live_code_free(&live);

    struct jit_map maps[2] = {0};
    struct code_stream streams[2];
    replay_all(&maps[0], &streams[0], &log);
    replay_all(&maps[1], &streams[1], &boiled);
    for (uint64_t address = 0; address < SPACE; address++) {
        const struct jit_code *all = jit_map_find(&maps[0], address);
        const struct jit_code *kept = jit_map_find(&maps[1], address);
        CHECK(!all == !kept);
        CHECK(!all || (all->name[0] == kept->name[0] && all->address == kept->address &&
                       all->first_address == kept->first_address));
    }
    jit_map_clear(&maps[0]);
    jit_map_clear(&maps[1]);
}

static void check_reads_up_to(const struct written *log, size_t size, size_t damage)
{
    uint8_t *exact = copy_bytes(log->bytes, size);
    struct log_reader reader;
    size_t count = 0;
    CHECK(log_reader_open(&reader, cursor_over(exact, size)));
    for (struct code_record record; log_reader_next(&reader, &record);)
        count++;
    CHECK(reader.damage && log->ends[count] > damage && (!count || log->ends[count - 1] <= damage));
    free(exact);
}

TEST(a_damaged_log_yields_exactly_what_is_before_the_damage)
{
    static struct written log;
    write_random_log(&log, 12);
    for (size_t at = sizeof(struct jitagent_log_header); at < log.size; at++) {
        check_reads_up_to(&log, at, at);
        uint8_t flipped = (uint8_t)(1 << random_below(8));
        log.bytes[at] ^= flipped;
        check_reads_up_to(&log, log.size, at);
        log.bytes[at] ^= flipped;
    }
}

TEST(records_of_a_later_writer_are_passed_over)
{
    static struct written log;
    append(&log, 99, (struct jitagent_log_code){0}, 'x');
    append(&log, JITAGENT_LOG_CODE_LOAD, (struct jitagent_log_code){.address = 8, .size = 8}, 'y');
    struct log_reader reader;
    struct code_record record;
    CHECK(log_reader_open(&reader, cursor_over(log.bytes, log.size)));
    CHECK(log_reader_next(&reader, &record));
    CHECK_TEXT(record.name, "y");
    CHECK(!log_reader_next(&reader, &record) && !reader.damage);
}
