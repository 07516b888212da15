#include "tests/unit/unit.h"

#include "common/basics.h"
#include "common/dotnet/method_name.h"
#include "common/dotnet/runtime_spelling.h"
#include "tools/report/terminal/names.h"

TEST(generated_names_read_as_their_source)
{
    static const struct {
        struct method_parts parts;
        const char *name;
    } cases[] = {
        {{"A.B<int>", ".ctor", "int", true}, "A.B<int>..ctor(int)"},
        {{"A.<>c", "<Main>b__3_12", "int", false}, "A.Main.lambda#12(int)"},
        {{"A.<>c__DisplayClass0_0<X.Y>", "<Run>b__1", "", false}, "A.Run.lambda#1()"},
        {{"A", "<Run>g__Helper|2_0", "int, ref A.<>c__DisplayClass2_0", false},
         "A.Run.Helper(int)"},
        {{"A", "<Run>g__Helper|2_0<long>", "ref A.<>c__DisplayClass2_0<a, b>", false},
         "A.Run.Helper<long>()"},
        {{"A.<Fetch>d__3", "MoveNext", "", true}, "A.Fetch [async]"},
        {{"A.<Items>d__3<int>", "MoveNext", "", false}, "A.Items<int> [iterator]"},
        {{"A.<Items>d__3", "Dispose", "", true}, "A.Items [state machine].Dispose()"},
        {{"A.<>c.<<Main>b__0_1>d", "MoveNext", "", true}, "A.Main.lambda#1 [async]"},
        {{"Program", "<Main>$", "string[]", true}, "Program.Main(string[])"},
        {{"Program.<<Main>$>d__0", "MoveNext", "", true}, "Program.Main [async]"},
        {{"Program", "<<Main>$>g__Local|0_0", "", true}, "Program.Main.Local()"},
        {{"A.<Run>c__AnonStorey0", "<>m__2", "", true}, "A.Run.lambda#2()"},
        {{"A.<Fetch>c__async0", "<>m__0", "", true}, "A.Fetch.lambda#0()"},
        {{"A.<Items>c__Iterator1", "MoveNext", "", false}, "A.Items [iterator]"},
        {{"A.<>c", ".cctor", "", true}, "A.<>c..cctor()"},
        {{"<PrivateImplementationDetails>", "Hash", "", false},
         "<PrivateImplementationDetails>.Hash()"},
        {{"", "Dynamic", "int", false}, "Dynamic(int)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char buffer[256];
        struct text name = text_over(buffer, sizeof buffer);
        method_name_compose(&name, &cases[i].parts);
        CHECK_TEXT(buffer, cases[i].name);
    }
}

TEST(runtime_spellings_become_csharp)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"Map`2/Keys/Cursor`1<a,b`1<c>,d>[],Map`2/Keys<a,b>",
         "Map<a, b<c>>.Keys.Cursor<d>[], Map<a, b>.Keys"},
        {"List`1<single>,A/B&", "List<float>, ref A.B"},
        {"class List`1<float32>,value class A+B&", "List<float>, ref A.B"},
        {"Map`2[System.Int32,System.String[]],int32[,]*", "Map<int, string[]>, int[,]*"},
        {"A/<Run>c__async0`1<intptr>&", "ref A.<Run>c__async0<nint>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char buffer[256];
        struct text text = text_over(buffer, sizeof buffer);
        respell_types(&text, cases[i][0], strlen(cases[i][0]));
        CHECK_TEXT(buffer, cases[i][1]);
    }
}

/* The examples of ECMA-335, II.23.2. */
TEST(compressed_integers)
{
    struct cursor bytes = cursor_over("\x7f\x80\x80\xae\x57\xdf\xff\xff\xff"
                                      "\x06\x7b\x80\x80\x01\x80\x01\xc0\x00\x00\x01",
                                      20);
    static const uint32_t unsigned_values[] = {0x7f, 0x80, 0x2e57, 0x1fffffff};
    static const int32_t signed_values[] = {3, -3, 64, -64, -8192, -268435456};
    for (size_t i = 0; i < COUNT_OF(unsigned_values); i++)
        CHECK(metadata_read_unsigned(&bytes) == unsigned_values[i]);
    for (size_t i = 0; i < COUNT_OF(signed_values); i++)
        CHECK(metadata_read_signed(&bytes) == signed_values[i]);
    CHECK(!bytes.failed && cursor_left(&bytes) == 0);
}

TEST(long_names_lose_their_namespaces_first)
{
    static const struct {
        size_t room;
        const char *shown;
    } cases[] = {
        {0, "Name.Space.List<Other.Space.Item>.Add(Other.Space.Item)"},
        {40, "Name.Space.List<Item>.Add(Item)"},
        {22, "List<Item>.Add(Item)"},
        {19, "List<...>.Add(...)"},
        {12, "Lis...d(...)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char buffer[128] = "";
        FILE *stream = fmemopen(buffer, sizeof buffer, "w");
        print_name(stream, cases[0].shown, cases[i].room);
        fclose(stream);
        CHECK_TEXT(buffer, cases[i].shown);
    }
}
