#include "tests/fuzz/fuzz.h"

#include "common/dotnet/method_name.h"
#include "common/dotnet/runtime_spelling.h"
#include "tools/merge/names/kernel_symbols.h"
#include "tools/report/terminal/names.h"

/* Everything that reads a name or a line of text. */
static void fuzz(struct cursor input)
{
    char *string = format_string("%.*s", (int)input.size, (const char *)input.data);
    char buffer[200];
    struct text text = text_over(buffer, sizeof buffer);
    respell_types(&text, string, strlen(string));
    text = text_over(buffer, sizeof buffer);
    respell_name(&text, string, strlen(string));
    print_name(nowhere(), string, 30);

    struct kernel_symbols symbols = {0};
    vector_append(&symbols.text, string, strlen(string));
    kernel_symbols_parse(&symbols);
    kernel_symbols_find(&symbols, UINT64_C(0xffffffff81000010));
    kernel_symbols_free(&symbols);

    char *rest = string;
    const char *type = strsep(&rest, ":");
    const char *method = rest ? strsep(&rest, "(") : "";
    text = text_over(buffer, sizeof buffer);
    method_name_compose(&text, &(struct method_parts){type, method, rest ? rest : "", true});
    free(string);
}
