/* The names that the JVM and V8 give their code. The JVM's three are separated by zeros. */
#include "tests/fuzz/fuzz.h"

#include "other-plugins/jvm/spelling.h"
#include "other-plugins/node/names.h"
#include "tools/base/memory.h"

static void fuzz(struct cursor input)
{
    char buffer[256];
    char other[64];
    struct text name = text_over(buffer, sizeof buffer);
    struct text script = text_over(other, sizeof other);
    struct jitagent_code code = {0};
    describe_v8_code(&code, &name, input.size ? (const char *)input.data : "", input.size);
    script_in_name(code.name, &script);

    char *parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = copy_string(cursor_string(&input));
    name = text_over(buffer, sizeof buffer);
    spell_java_method(&name, parts[0], parts[1], parts[2]);
    spell_java_file(&name, parts[0], parts[1]);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
}
