#include "common/dotnet/native_metadata.h"

#include "tests/fuzz/fuzz.h"
#include "tools/space/native_aot_reflection.h"

/* The input is an entry of the list of methods, and then the metadata. */
static void fuzz(struct cursor input)
{
    struct native_method method = {0};
    native_method_next(&method, &input, 0);
    char buffers[2][256];
    struct text name = text_over(buffers[0], sizeof buffers[0]);
    struct text assembly = text_over(buffers[1], sizeof buffers[1]);
    native_method_name(&method, cursor_from(&input, input.at), &name, &assembly);

    /* Each of reflection's tables is a quarter of it. */
    size_t quarter = input.size / 4;
    struct reflection_tables tables = {cursor_from(&input, 0), cursor_from(&input, quarter),
                                       cursor_from(&input, 2 * quarter),
                                       cursor_from(&input, 3 * quarter), 0};
    struct reflected_methods reflected = reflected_methods_read(&tables);
    vector_each (each, &reflected.all)
        native_method_name(each, tables.metadata, &name, &assembly);
    vector_free(&reflected.all);
}
