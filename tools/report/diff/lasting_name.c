#include "tools/report/diff/lasting_name.h"

#include "common/text.h"
#include "tools/base/memory.h"

#define DIGITS "0123456789"

static void cut_out(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

/* Drops every `mark` that digits follow, and the digits, but for the mark's first `kept` bytes. */
static void drop_numbers(char *name, const char *mark, size_t kept, const char *digits)
{
    size_t length = strlen(mark);
    char *end = name;
    for (const char *at = name; *at;) {
        size_t count = *at == *mark && starts_with(at, mark) ? strspn(at + length, digits) : 0;
        size_t copied = count ? kept : 1;
        memmove(end, at, copied);
        end += copied;
        at += count ? length + count : 1;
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
        before_path = strstr(name, " /");
    }
    if (before_path)
        drop_directories(before_path + 1);
}

char *lasting_name(const char *name)
{
    char *lasting = copy_string(name);
    /* The offsets in a module without symbols, and the addresses of a JVM's hidden classes. */
    drop_numbers(lasting, "+0x", 0, DIGITS "abcdef");
    drop_numbers(lasting, "/0x", 0, DIGITS "abcdef");
    /* Up to Java 20, lambdas are numbered in order of first use. */
    drop_numbers(lasting, "$$Lambda$", strlen("$$Lambda"), DIGITS);
    drop_clone_suffix(lasting);
    drop_place_in_script(lasting);
    return lasting;
}
