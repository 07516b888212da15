/* An object that a JIT registers for gdb. */
#include "tests/fuzz/fuzz.h"

#include "other-plugins/gdb/functions.h"

static void take(void *sum, struct jitagent_code *code)
{
    *(size_t *)sum += strlen(code->name);
    for (uint32_t i = 0; i < code->line_count; i++)
        *(size_t *)sum += strlen(code->lines[i].file);
    for (size_t i = 0; i < code->eh_frame_size; i++)
        *(size_t *)sum += ((const uint8_t *)code->eh_frame)[i];
}

static void fuzz(struct cursor input)
{
    struct object object;
    if (!object_open(&object, input))
        return;
    size_t sum = strlen(object_source_name(&object));
    object_each_function(&object, true, take, &sum);
}
