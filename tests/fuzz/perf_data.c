#include "tests/fuzz/fuzz.h"

#include "tools/base/message.h"
#include "tools/formats/perf_reader.h"
#include "tools/merge/joins/samples.h"

/* Keeps the mappings that the fuzzer makes up from opening this machine's files. */
static void take(void *context, const struct perf_record *record)
{
    struct perf_record harmless = *record;
    if (record->mapping.path && record->mapping.path[0] == '/')
        harmless.mapping.path = record->mapping.path[1] == '/' ? "//anon" : "[vdso]";
    sample_merger_take(context, &harmless, printed_errors());
}

static void fuzz(struct cursor input)
{
    struct profile profile;
    struct sample_merger *merger = allocate(1, sizeof *merger);
    profile_init(&profile);
    sample_merger_init(merger, &profile);
    merger->deferred.recording = input;
    if (perf_data_read("perf.data", input, NULL, &merger->header, take, merger, NULL,
                       printed_errors()))
        sample_merger_finish(merger, printed_errors());
    sample_merger_free(merger);
    profile_free(&profile);
    free(merger);
}
