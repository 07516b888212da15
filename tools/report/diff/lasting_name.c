#include "tools/report/diff/lasting_name.h"

#include "common/text.h"
#include "tools/base/memory.h"

#define DIGITS "0123456789"
#define LOWER_HEX DIGITS "abcdef"
#define UPPER_HEX DIGITS "ABCDEF"

/* The numbers that compilers and runtimes hand out in order of appearance, or make from addresses
 * and hashes. Each follows a mark, whose last `dropped` bytes go with it. */
static const struct numbering {
    const char *mark;
    size_t dropped;
    const char *digits;
    size_t least; /* digits, where fewer may be a name's own */
    bool is_last; /* in the name */
} numberings[] = {
    {"+0x", .dropped = 3, .digits = LOWER_HEX}, /* in a module without symbols */
    /* C#, from Roslyn and mcs. Generated types keep their raw names as arguments. */
    {"lambda#", .dropped = 1, .digits = UPPER_HEX "_"},
    {">b__", .digits = DIGITS "_"},
    {">m__", .digits = UPPER_HEX},
    {">c__", .digits = DIGITS},
    {">d__", .digits = DIGITS},
    {">o__", .digits = DIGITS},
    {">m__Finally", .digits = DIGITS},
    {">c__DisplayClass", .digits = DIGITS "_"},
    {">c__AnonStorey", .digits = UPPER_HEX},
    {">c__async", .digits = UPPER_HEX},
    {">c__Iterator", .digits = UPPER_HEX},
    {">f__AnonymousType", .digits = DIGITS},
    {">f__AnonymousDelegate", .digits = DIGITS},
    {">__AnonType", .digits = UPPER_HEX},
    {">F", .digits = UPPER_HEX, .least = 32}, /* a file's own type, with the hash of its path */
    {"|", .digits = DIGITS "_", .least = 3},  /* a local function */
    {"lambda_method", .digits = DIGITS},
    /* Visual Basic, and F#, whose closures are named by their line. */
    {"$__", .digits = DIGITS "-"},
    {"$StateMachine_", .digits = DIGITS},
    {"@", .digits = DIGITS "-"},
    /* The JVM: hidden classes, lambdas, anonymous classes and proxies. Bundlers number with $ too.
     */
    {"/0x", .dropped = 3, .digits = LOWER_HEX},
    {"$$Lambda$", .dropped = 1, .digits = DIGITS},
    {"$lambda-", .digits = DIGITS},
    {"CGLIB$$", .digits = LOWER_HEX},
    {"$", .digits = DIGITS},
    {"$Proxy", .digits = DIGITS},
    {"jdk.proxy", .digits = DIGITS},
    {"GeneratedMethodAccessor", .digits = DIGITS},
    {"ConstructorAccessor", .digits = DIGITS},
    /* GCC, Clang, Rust and Go. */
    {"#", .dropped = 1, .digits = DIGITS},
    {"$_", .digits = DIGITS},
    {"'lambda", .digits = DIGITS},
    {"._omp_fn.", .dropped = 1, .digits = DIGITS},
    {"::h", .dropped = 3, .digits = LOWER_HEX, .least = 16},
    {".func", .digits = DIGITS ".", .is_last = true},
    {".gowrap", .digits = DIGITS},
    {".deferwrap", .digits = DIGITS},
};

static void cut_out(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

static void drop_numbers(char *name, const struct numbering *numbering)
{
    size_t length = strlen(numbering->mark);
    char *end = strstr(name, numbering->mark);
    if (!end)
        return;
    for (const char *at = end; *at;) {
        size_t count =
            starts_with(at, numbering->mark) ? strspn(at + length, numbering->digits) : 0;
        bool is_number =
            count >= LARGER(numbering->least, 1) && (!numbering->is_last || !at[length + count]);
        size_t copied = is_number ? length - numbering->dropped : 1;
        memmove(end, at, copied);
        end += copied;
        at += is_number ? length + count : 1;
    }
    *end = '\0';
}

/* Compilers split and specialise functions as they see fit: "parse.isra.0", "parse() [clone
 * .cold]". */
static void drop_clone_suffix(char *name)
{
    static const char *const suffixes[] = {".cold",     ".constprop", ".isra",      ".llvm",
                                           ".lto_priv", ".part",      ".localalias"};
    char *clone = strstr(name, " [clone .");
    if (clone)
        *clone = '\0';
    char *dot = name + strcspn(name, ". (");
    for (size_t i = 0; dot > name && !strpbrk(dot, " (") && i < COUNT_OF(suffixes); i++) {
        const char *rest = starts_with(dot, suffixes[i]) ? dot + strlen(suffixes[i]) : NULL;
        if (rest && (!*rest || (rest[0] == '.' && strspn(rest + 1, DIGITS))))
            *dot = '\0';
    }
}

/* Keeps the file's name, or its path among the installed packages, where many are "index.js". */
static void drop_directories(char *path)
{
    static const char *const roots[] = {"/node_modules/", "/site-packages/", "/dist-packages/"};
    const char *kept = NULL;
    for (const char *at = path; (at = strchr(at, '/')); at++) {
        for (size_t i = 0; i < COUNT_OF(roots); i++)
            kept = starts_with(at, roots[i]) ? at + strlen(roots[i]) : kept;
    }
    cut_out(path, kept ? kept : base_name(path));
}

static bool drop_last_number(char *name)
{
    char *colon = strrchr(name, ':');
    bool has_one = colon && colon[1] && !colon[1 + strspn(colon + 1, DIGITS)];
    if (has_one)
        *colon = '\0';
    return has_one;
}

/* Node's "add /app/cart.js:12:13" and Python's "py::add:/app/cart.py". */
static void drop_place_in_script(char *name)
{
    char *before_path = starts_with(name, "py::") ? strstr(name, ":/") : NULL;
    if (!before_path && strchr(name, ' ') && drop_last_number(name)) {
        drop_last_number(name);
        before_path = strstr(name, " file:///");
        before_path = before_path ? before_path : strstr(name, " /");
    }
    if (before_path)
        drop_directories(before_path + 1);
}

char *lasting_name(const char *name)
{
    char *lasting = copy_string(name);
    for (size_t i = 0; i < COUNT_OF(numberings); i++)
        drop_numbers(lasting, &numberings[i]);
    drop_clone_suffix(lasting);
    drop_place_in_script(lasting);
    return lasting;
}
