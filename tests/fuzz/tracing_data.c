/* The input is tracing data, and also a sample of each tracepoint. libtraceevent is left out: it
 * runs in a process of its own because it does not survive this. */
#include "tests/fuzz/fuzz.h"

#include "tools/merge/joins/tracepoints.h"

static void fuzz(struct cursor input)
{
    struct tracepoints *tracepoints = tracepoints_open(input, NULL);
    for (uint64_t id = 0; id < 4096; id++) {
        free(tracepoint_name(tracepoints, id));
        tracepoint_keep(tracepoints, id, input);
        raw_field_number(tracepoint_field(tracepoints, id, "child_comm"), input);
        raw_field_number(tracepoint_field(tracepoints, id, "prev_comm"), input);
    }
    tracepoints_close(tracepoints);
}
