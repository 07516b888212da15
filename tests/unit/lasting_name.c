#include "tests/unit/unit.h"

#include "common/basics.h"
#include "tools/report/diff/lasting_name.h"

TEST(lasting_names_drop_what_another_build_would_change)
{
    static const char *const cases[][2] = {
        {"[lib.so+0x1f]", "[lib.so]"},
        {"a.B$$Lambda$14/0x00007f1a2c0.run()", "a.B$$Lambda.run()"},
        {"a.B$$Lambda$14.run()", "a.B$$Lambda.run()"},
        {"parse.constprop.0.isra.0", "parse"},
        {"parse.cold", "parse"},
        {"A::parse(int) [clone .part.0] [clone .cold]", "A::parse(int)"},
        {"get size /my app/cart.js:12:13", "get size cart.js"},
        {"add /app/cart.js:12", "add cart.js"},
        {"f /a/node_modules/b/node_modules/c/lib/index.js:1:2", "f c/lib/index.js"},
        {"wrap node:internal/modules/helpers:52:36", "wrap node:internal/modules/helpers"},
        {"py::Cart.add:/app/cart.py", "py::Cart.add:cart.py"},
        {"py::get:/venv/lib/site-packages/requests/api.py", "py::get:requests/api.py"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = lasting_name(cases[i][0]);
        CHECK_TEXT(name, cases[i][1]);
        free(name);
    }
}

TEST(lasting_names_keep_different_methods_apart)
{
    static const char *const names[] = {
        "Car.part(int)",    "Car.partial",
        "Car.part.Weigh",   "a.B$1.run()",
        "A.Run.lambda#1()", "py::f:<string>",
        "RegExp: /a/b:c/",  "Handler:12",
        "operator+(Big&)",  "",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *name = lasting_name(names[i]);
        CHECK_TEXT(name, names[i]);
        free(name);
    }
}
