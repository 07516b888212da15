#include "tests/fuzz/fuzz.h"

#include "common/dotnet/source_lines.h"

static void fuzz(struct cursor input)
{
    struct source_lines lines;
    if (!source_lines_open(&lines, input))
        return;
    for (uint32_t row = 1; row < 100; row++) {
        char buffer[64];
        struct text file = text_over(buffer, sizeof buffer);
        source_lines_find(&lines, token_of(TABLE_METHOD_DEF, row), row % 40, &file);
    }
}
