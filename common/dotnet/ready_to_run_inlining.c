#include "common/dotnet/ready_to_run_inlining.h"

#include "common/dotnet/native_format.h"

enum {
    IS_OF_OTHER_ASSEMBLY = 1,
    HAS_OTHER_CALLERS = 2,
};

/* An entry is a count of numbers: the inlined method's row with two flags, perhaps a counted list
 * of callers from other assemblies, and the steps between the rows of its other callers. */
void ready_to_run_each_inlining(const struct ready_to_run *code,
                                void (*take)(void *context, uint32_t outer, uint32_t inlined),
                                void *context)
{
    struct native_table table = {.bytes = code->inlining};
    size_t budget = code->inlining.size; /* entries of a damaged table may overlap */
    for (struct cursor entry; budget && native_table_next(&table, &entry);) {
        uint64_t count = native_read_unsigned(&entry);
        uint32_t inlined = native_read_unsigned(&entry);
        uint64_t read = inlined & HAS_OTHER_CALLERS ? 2 : 1;
        uint64_t first_own = read + (read == 2 ? native_read_unsigned(&entry) : 0);
        for (uint32_t outer = 0; read < count && budget; read++, budget--) {
            uint32_t step = native_read_unsigned(&entry);
            if (read >= first_own && !(inlined & IS_OF_OTHER_ASSEMBLY) && !entry.failed)
                take(context, token_of(TABLE_METHOD_DEF, outer += step),
                     token_of(TABLE_METHOD_DEF, inlined >> 2));
        }
    }
}
