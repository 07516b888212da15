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
        {"A.Run.lambda#12.Local(int)", "A.Run.lambda.Local(int)"},
        {"A.Run.lambda#1F [async]", "A.Run.lambda [async]"},
        {"Box<int, A.<Fetch>d__3>.MoveNext()", "Box<int, A.<Fetch>d__>.MoveNext()"},
        {"Box<A.<>c.<<Main>b__0_1>d>.Run()", "Box<A.<>c.<<Main>b__>d>.Run()"},
        {"Box<A.<<Main>g__Local|0_12>d>.Run()", "Box<A.<<Main>g__Local|>d>.Run()"},
        {"A.<>c__DisplayClass2_0..ctor()", "A.<>c__DisplayClass..ctor()"},
        {"B.Start(ref A.<Run>c__asyncB)", "B.Start(ref A.<Run>c__async)"},
        {"<>f__AnonymousType3<int>.Equals(object)", "<>f__AnonymousType<int>.Equals(object)"},
        {"<A>F0123456789ABCDEF0123456789ABCDEF__Own.Run()", "<A>F__Own.Run()"},
        {"lambda_method71(Closure)", "lambda_method(Closure)"},
        {"Program.total@12-1.Invoke(int)", "Program.total@.Invoke(int)"},
        {"a.B.lambda$main$3(int)", "a.B.lambda$main$(int)"},
        {"a.B$1$2.run()", "a.B$$.run()"},
        {"jdk.proxy2.$Proxy41.find()", "jdk.proxy.$Proxy.find()"},
        {"main::{lambda(int)#2}::operator()(int)", "main::{lambda(int)}::operator()(int)"},
        {"main::$_1::operator()()", "main::$_::operator()()"},
        {"shop::pay::h0123456789abcdef", "shop::pay"},
        {"main.serve.func2.1", "main.serve.func"},
        {"add file:///app/cart.mjs:12:1", "add cart.mjs"},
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
        "Car.part(int)",   "Car.partial", "Car.part.Weigh",  "a.B$Inner.run()",
        "A.func1()",       "shop::head",  "Sha256.Round2()", "py::f:<string>",
        "RegExp: /a/b:c/", "Handler:12",  "operator+(Big&)", "",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *name = lasting_name(names[i]);
        CHECK_TEXT(name, names[i]);
        free(name);
    }
}
