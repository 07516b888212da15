#include "tests/fuzz/fuzz.h"

#include "common/dotnet/method_name.h"
#include "common/dotnet/ready_to_run.h"
#include "common/dotnet/symbol_file.h"

enum {
    METHODS_TRIED = 64
};

static void read_precompiled_code(struct ready_to_run *code, struct text *name)
{
    size_t count = code->functions.count;
    for (size_t i = 0; i < count; i += count / METHODS_TRIED + 1) {
        struct precompiled_range method;
        uint32_t offset_count;
        struct method_origin origin;
        if (!ready_to_run_method_of(code, (uint32_t)i, &method))
            continue;
        *name = text_over(name->data, name->capacity);
        ready_to_run_name(code, method.index, name, &origin);
        free(ready_to_run_il_map(code, method.index, &offset_count));
        ready_to_run_function_at(code, method.start, &method);
    }
}

static void fuzz(struct cursor input)
{
    static struct type_arguments none;
    static struct symbol_file symbols;
    struct pe_image image;
    struct metadata metadata;
    if (!pe_open(&image, input, false) || !metadata_open(&metadata, pe_metadata(&image)))
        return;
    char buffer[512];
    struct text name = text_over(buffer, sizeof buffer);
    struct signature_scope scope = {&metadata, &none, .method_arguments = &none};
    for (uint32_t row = 1; row < METHODS_TRIED; row++) {
        name = text_over(buffer, sizeof buffer);
        method_name_from_metadata(&name, token_of(TABLE_METHOD_DEF, row), &scope);
        method_name_from_metadata(&name, token_of(TABLE_MEMBER_REF, row), &scope);
    }
    struct ready_to_run code;
    if (ready_to_run_open(&code, &image, &metadata))
        read_precompiled_code(&code, &name);
    ready_to_run_close(&code);
    if (symbol_file_open(&symbols, "/nowhere/assembly.dll", &image))
        symbol_file_close(&symbols);
}
