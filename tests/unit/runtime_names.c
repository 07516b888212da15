/* The spellings of the JVM and of the V8 versions, most of which a sampled test would not meet. */
#include "tests/unit/unit.h"

#include "common/basics.h"
#include "other-plugins/jvm/spelling.h"
#include "other-plugins/node/names.h"

TEST(java_names)
{
    static const char *const cases[][4] = {
        {"Ljava/util/Arrays;", "fill", "([[Ljava/lang/Object;IZ)V",
         "java.util.Arrays.fill(Object[][], int, boolean)"},
        {"La/B$$Lambda$1.0x00007f01;", "run", "()V", "a.B$$Lambda$1.run()"},
        {"LA;", "<init>", "(LB;Lc/D$E;[J)V", "A.<init>(B, D$E, long[])"},
        {"LA;", "\xed\xa0\xb5\xed\xb2\xb3", "(", "A.\xf0\x9d\x92\xb3()"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char buffer[128];
        struct text name = text_over(buffer, sizeof buffer);
        spell_java_method(&name, cases[i][0], cases[i][1], cases[i][2]);
        CHECK_TEXT(buffer, cases[i][3]);
    }
}

TEST(v8_names)
{
    static const char *const cases[][4] = {
        {"LazyCompile:*add /a/cart.js:12:13", "add /a/cart.js:12:13", "TurboFan", "/a/cart.js"},
        {"JS:+'add file:///a/b c.mjs:1:2", "add /a/b c.mjs:1:2", "Maglev", "/a/b c.mjs"},
        {"JS:o*open node:fs:5:6", "open node:fs:5:6", "TurboFan", "node:fs"},
        {"JS:^get size node:x:5:6", "get size node:x:5:6", "Sparkplug", "node:x"},
        {"JS: :3:4", "(anonymous) :3:4", "Ignition", ""},
        {"Script:~ /a/7:1:1", "(script) /a/7:1:1", "Ignition", "/a/7"},
        {"JS:fib-0-liftoff", "fib-0", "Liftoff", ""},
        {"Builtin:ArrayMap", "Builtins_ArrayMap", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char buffers[2][128];
        struct text name = text_over(buffers[0], sizeof *buffers);
        struct text script = text_over(buffers[1], sizeof *buffers);
        struct jitagent_code code = {.tier = ""};
        describe_v8_code(&code, &name, cases[i][0], strlen(cases[i][0]));
        script_in_name(code.name, &script);
        CHECK_TEXT(code.name, cases[i][1]);
        CHECK_TEXT(code.tier, cases[i][2]);
        CHECK_TEXT(script.data, cases[i][3]);
    }
}
