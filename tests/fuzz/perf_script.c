#include "tests/fuzz/fuzz.h"

#include "tools/base/message.h"
#include "tools/merge/script_samples.h"

static void fuzz(struct cursor input)
{
    struct profile profile;
    struct sample_merger *merger = allocate(1, sizeof *merger);
    profile_init(&profile);
    sample_merger_init(merger, &profile);
    if (merge_script(merger, "script", input, printed_errors()))
        sample_merger_finish(merger, printed_errors());
    sample_merger_free(merger);
    profile_free(&profile);
    free(merger);
}
