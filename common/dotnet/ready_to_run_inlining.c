#include "common/dotnet/ready_to_run_inlining.h"

#include "common/dotnet/native_format.h"

enum {
    IS_IMPORTED = 1,
    HAS_IMPORTED_CALLERS = 2,
};

struct numbers {
    struct cursor bytes;
    uint32_t left;
    size_t budget; /* for the whole table, whose entries may overlap if it is damaged */
};

static bool has_more(const struct numbers *numbers)
{
    return numbers->left && numbers->budget && !numbers->bytes.failed;
}

static uint32_t next(struct numbers *numbers)
{
    if (!has_more(numbers))
        return 0;
    numbers->left--;
    numbers->budget--;
    return native_read_unsigned(&numbers->bytes);
}

/* An entry is a count of numbers: the inlined method's row with two flags, perhaps a counted list
 * of imported callers, and the steps between the rows of its other callers. Where the image spans
 * assemblies, the row is followed by its module, and so is each step whose lowest bit is set. */
void ready_to_run_each_inlining(struct ready_to_run *code,
                                void (*take)(void *context, uint32_t outer, uint32_t inlined),
                                void *context)
{
    struct native_table table = {.bytes = code->inlining};
    struct numbers entry = {.budget = code->inlining.size};
    while (entry.budget && native_table_next(&table, &entry.bytes)) {
        entry.left = native_read_unsigned(&entry.bytes);
        uint32_t inlined = next(&entry);
        if ((inlined & IS_IMPORTED) ||
            (code->spans_assemblies && !ready_to_run_is_own_module(code, next(&entry))))
            continue;
        for (uint32_t count = inlined & HAS_IMPORTED_CALLERS ? next(&entry) : 0;
             count && has_more(&entry); count--)
            next(&entry);
        for (uint32_t outer = 0; has_more(&entry);) {
            uint32_t step = next(&entry);
            outer += code->spans_assemblies ? step >> 1 : step;
            if (code->spans_assemblies && (step & 1))
                next(&entry);
            else if (!entry.bytes.failed)
                take(context, token_of(TABLE_METHOD_DEF, outer),
                     token_of(TABLE_METHOD_DEF, inlined >> 2));
        }
    }
}
