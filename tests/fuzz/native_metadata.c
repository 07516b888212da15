#include "common/dotnet/native_metadata.h"

#include "tests/fuzz/fuzz.h"

/* The input is an entry of the list of methods, and then the metadata. */
static void fuzz(struct cursor input)
{
    struct native_method method = {0};
    native_method_next(&method, &input, 0);
    char buffers[2][256];
    struct text name = text_over(buffers[0], sizeof buffers[0]);
    struct text assembly = text_over(buffers[1], sizeof buffers[1]);
    native_method_name(&method, cursor_from(&input, input.at), &name, &assembly);
}
