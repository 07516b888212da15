#include "tests/fuzz/fuzz.h"

#include "tools/base/message.h"
#include "tools/formats/origins.h"
#include "tools/report/annotate/disassembly.h"
#include "tools/report/diff/compare_runs.h"
#include "tools/report/diff/diff_page.h"
#include "tools/report/formats.h"
#include "tools/report/html/html.h"
#include "tools/report/shape/shape.h"

#include <zstd.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* A changed byte of the file fails its section's checksum, and would never reach a report. So most
 * mutations inflate one section, change that, and put it back. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct cursor file = cursor_over(data, size);
    cursor_take(&file, 12); /* the magic and the version */
    uint32_t sections = cursor_u32(&file);
    const uint8_t *stored = NULL;
    uint64_t stored_size = 0;
    for (uint32_t i = 0; seed % 8 && sections && sections < 100 && i <= seed / 8 % sections; i++) {
        cursor_take(&file, 16); /* the tag, the size of an item and their number */
        stored_size = cursor_u64(&file);
        stored = cursor_take(&file, stored_size);
    }
    size_t length = stored ? ZSTD_getFrameContentSize(stored, stored_size) : 0;
    if (!length || length > 1 << 24)
        return LLVMFuzzerMutate(data, size, most);

    uint8_t *items = allocate(length, 1);
    uint8_t *deflated = allocate_raw(ZSTD_compressBound(length));
    ZSTD_decompress(items, length, stored, stored_size);
    size_t first = seed / 1024 % length;
    size_t count = SMALLER(length - first, 16);
    LLVMFuzzerMutate(items + first, count, count);
    uint64_t new_size = ZSTD_compress(deflated, ZSTD_compressBound(length), items, length, 1);
    if (size - stored_size + new_size <= most) {
        uint8_t *place = data + (stored - data);
        memmove(place + new_size, place + stored_size, size - file.at);
        memcpy(place - sizeof new_size, &new_size, sizeof new_size);
        memcpy(place, deflated, new_size);
        size = size - stored_size + new_size;
    }
    free(deflated);
    free(items);
    return size;
}

/* The size of the input chooses among the shapes. */
static bool shape(struct profile *profile, size_t choice)
{
    static const char *const patterns[] = {NULL, "", "+*e*"};
    struct shape chosen = {
        .mine = patterns[choice % 3],
        .grouping = choice % GROUP_COUNT,
        .from = {choice % 5 ? BOUND_NONE : BOUND_AFTER_START, .nanoseconds = 1000}};
    origins_assign(profile, NULL);
    return shape_profile(profile, &chosen, printed_errors());
}

static void fuzz(struct cursor input)
{
    struct profile profile;
    struct view view;
    struct report_options options = {.lines = true, .tiers = true, .width = 60};
    if (profile_parse(&profile, "profile", input, printed_errors()) &&
        shape(&profile, input.size) && view_build(&view, &profile, &options, printed_errors())) {
        write_summary(nowhere(), &view);
        write_top(nowhere(), &view);
        write_folded(nowhere(), &view);
        write_callers(nowhere(), &view);
        write_callees(nowhere(), &view);
        write_html(nowhere(), &view);
        struct run runs[] = {
            {"one", .view = &view}, {"two", .view = &view}, {"next", .view = &view}};
        struct comparison comparison = {
            .sides = {{"before", runs, .count = 2}, {"after", runs + 2, .count = 1}}};
        if (compare_runs(&comparison, printed_errors()))
            write_diff_page(nowhere(), &comparison, printed_errors());
        comparison_free(&comparison);
        write_pprof(nowhere(), &view);
        write_speedscope(nowhere(), &view);
        write_firefox(nowhere(), &view);
        view_free(&view);
        for (size_t i = 0; i < SMALLER(profile.codes.count, 8); i++)
            write_disassembly(nowhere(), &profile, &profile.codes.items[i],
                              &(struct hits){.unit = {"samples", "Samples"}});
    }
    profile_free(&profile);
}
