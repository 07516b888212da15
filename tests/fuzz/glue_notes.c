#include "tests/fuzz/fuzz.h"

#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/merge/names/glue_notes.h"

#include <unistd.h>

static void fuzz(struct cursor input)
{
    char trace[] = "/tmp/jitagent-fuzz-XXXXXX";
    if (!mkdtemp(trace))
        abort();
    char *path = path_join(trace, TRACE_GLUE);
    FILE *file = fopen(path, "we");
    if (!file || fwrite(input.data, 1, input.size, file) != input.size || fclose(file) != 0)
        abort();

    struct glue_notes notes = {0};
    glue_notes_read(&notes, trace);
    glue_notes_stub(&notes, &(struct process){.pid = 7}, 0x1000, 50);
    glue_notes_helper(&notes, &(struct build_id){.size = 2, .bytes = {0xab, 0xcd}}, 0x2000);
    glue_notes_free(&notes);

    unlink(path);
    rmdir(trace);
    free(path);
}
