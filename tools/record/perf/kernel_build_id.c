#include "tools/record/perf/kernel_build_id.h"

#include "common/basics.h"
#include "common/procfs.h"

#include <elf.h>

struct build_id kernel_build_id(void)
{
    char bytes[4096];
    struct cursor notes = cursor_over(bytes, procfs_read("/sys/kernel/notes", bytes, sizeof bytes));
    struct build_id build_id = {0};
    while (cursor_left(&notes) && !build_id.size) {
        Elf64_Nhdr note;
        cursor_copy(&notes, &note, sizeof note);
        const uint8_t *name = cursor_take(&notes, align_up(note.n_namesz, 4));
        const uint8_t *value = cursor_take(&notes, align_up(note.n_descsz, 4));
        if (name && value && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(name, "GNU", sizeof "GNU") == 0) {
            build_id.size = (uint8_t)SMALLER(note.n_descsz, sizeof build_id.bytes);
            memcpy(build_id.bytes, value, build_id.size);
        }
    }
    return build_id;
}
