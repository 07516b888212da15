#include "tools/formats/pprof/pprof.h"

#include "common/text.h"
#include "tools/formats/pprof/frames.h"
#include "tools/formats/pprof/samples.h"

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    LARGEST_MEGABYTES = 256,
    CHUNK = 1 << 16,
};

struct contents {
    VECTOR(uint8_t) bytes;
};

/* Stops soon after `most` bytes. */
static bool read_contents(struct contents *contents, const char *path, size_t most,
                          struct error *error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    for (int got = 1; got > 0 && contents->bytes.count <= most;) {
        vector_reserve(&contents->bytes, CHUNK);
        got = gzread(file, contents->bytes.items + contents->bytes.count, CHUNK);
        contents->bytes.count += (size_t)LARGER(got, 0);
    }
    int code = Z_OK;
    const char *reason = gzerror(file, &code);
    if (code != Z_OK)
        error_set(error, "cannot unzip %s", reason);
    gzclose(file);
    return code == Z_OK;
}

/* The type counts too, or "PERFILE2" would pass for two durations. */
static bool is_field_of_a_profile(const struct protobuf_field *field)
{
    bool holds_bytes = field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE;
    return field->number && field->number <= PROFILE_DOC_URL &&
           (field->has_bytes == holds_bytes || field->number == PROFILE_COMMENT);
}

/* pprof has no magic. Text may begin like one of its fields, but has no control characters. */
static bool begins_like_pprof(struct cursor bytes)
{
    const unsigned enough_fields = 3;
    bool is_binary = false;
    for (struct cursor rest = cursor_slice(&bytes, 0, SMALLER(cursor_left(&bytes), 64));
         cursor_left(&rest);)
        is_binary |= cursor_u8(&rest) < '\t';
    unsigned count = 0;
    for (struct protobuf_field field;
         count < enough_fields && protobuf_next(&bytes, &field) && is_field_of_a_profile(&field);)
        count++;
    return is_binary && count == enough_fields;
}

bool path_is_pprof(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (ends_with(path, ".pb.gz") || ends_with(path, ".pb") || ends_with(path, ".pprof") ||
        ends_with(path, ".pprof.gz"))
        return true;
    struct contents start = {0};
    read_contents(&start, path, 0, &(struct error){0});
    bool is_one = begins_like_pprof(cursor_over(start.bytes.items, start.bytes.count));
    vector_free(&start.bytes);
    return is_one;
}

static bool read_whole(struct contents *contents, const char *path, struct error *error)
{
    const size_t most = (size_t)LARGEST_MEGABYTES << 20;
    return read_contents(contents, path, most, error) &&
           (contents->bytes.count <= most ||
            error_set(error, "%s: a pprof file may hold at most %d MB", path, LARGEST_MEGABYTES));
}

static struct profile_summary summary_of(struct pprof_message *message)
{
    const uint64_t latest = UINT64_C(1) << 62;
    struct pprof_numbers numbers = pprof_numbers(message, message->whole);
    uint64_t time = numbers.of[PROFILE_TIME] < latest ? numbers.of[PROFILE_TIME] : 0;
    uint64_t duration = numbers.of[PROFILE_DURATION] < latest ? numbers.of[PROFILE_DURATION] : 0;
    return (struct profile_summary){.start_time = LARGER(time, 1),
                                    .end_time = LARGER(time, 1) + duration,
                                    .wall_start_time = time};
}

/* Ours begin with the command. */
static void add_comments(struct profile *profile, struct pprof_message *message)
{
    struct pprof_list comments = {0};
    pprof_read_list(message, message->whole, PROFILE_COMMENT, &comments);
    vector_each (comment, &comments.numbers) {
        uint32_t text = profile_intern(profile, pprof_string(message, *comment));
        if (comment == comments.numbers.items)
            profile->summary.command = text;
        else if (text)
            vector_push(&profile->notes, text);
    }
    vector_free(&comments.numbers);
}

bool pprof_parse(struct profile *profile, const char *path, struct cursor bytes,
                 struct error *error)
{
    struct pprof_message message;
    struct pprof_column columns[MOST_PPROF_COLUMNS] = {0};
    profile_init(profile);
    pprof_message_init(&message, bytes);
    profile->summary = summary_of(&message);
    add_comments(profile, &message);
    pprof_add_events(profile, &message, columns);
    pprof_add_frames(profile, &message);
    pprof_add_samples(profile, &message, columns);
    profile_compare_periods(profile);
    const char *fault = message.fault;
    pprof_message_free(&message);
    return !fault || error_set(error, "cannot read %s as pprof: %s", path, fault);
}

bool pprof_read(struct profile *profile, const char *path, struct error *error)
{
    struct contents contents = {0};
    bool was_read = read_whole(&contents, path, error);
    if (was_read)
        was_read = pprof_parse(profile, path,
                               cursor_over(contents.bytes.items, contents.bytes.count), error);
    else
        profile_init(profile);
    vector_free(&contents.bytes);
    return was_read;
}

bool pprof_read_summary(struct profile_summary *summary, const char *path, struct error *error)
{
    struct contents contents = {0};
    bool was_read = read_whole(&contents, path, error);
    *summary = summary_of(
        &(struct pprof_message){.whole = cursor_over(contents.bytes.items, contents.bytes.count)});
    vector_free(&contents.bytes);
    return was_read;
}
