#include "tools/report/export/perfview_names.h"

#include "common/text.h"
#include "tools/base/memory.h"

static const char *tier_suffix(const char *tier)
{
    static const char *const suffixes[][2] = {
        {"MinOpts", "[MinOptJitted]"},
        {"FullOpts", "[Optimized]"},
        {"Tier0", "[QuickJitted]"},
        {"Tier1", "[OptimizedTier1]"},
        {"Tier1-OSR", "[OptimizedTier1OSR]"},
        {"Tier0-Instrumented", "[InstrumentedTier]"},
        {"Tier1-Instrumented", "[InstrumentedTierOptimized]"},
        {"ReadyToRun", "[PreJIT]"},
    };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (strcmp(tier, suffixes[i][0]) == 0)
            return suffixes[i][1];
    }
    return "";
}

/* The dot before the method's own name, which in "Type..ctor" is the first of two; or NULL. */
static const char *end_of_type(const char *name)
{
    const char *dot = NULL;
    int depth = 0;
    for (const char *at = name; *at && (depth > 0 || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        if (*at == '.' && depth == 0 && (!dot || at != dot + 1))
            dot = at;
    }
    return dot;
}

/* It is one word, also where the code is in a file like Mono's mscorlib.dll.so. */
static char *assembly_of(const char *module)
{
    static const char *const extensions[] = {".so", ".dll", ".exe"};
    char *assembly = copy_string(*module ? module : "JIT");
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (ends_with(assembly, extensions[i]))
            assembly[strlen(assembly) - strlen(extensions[i])] = '\0';
    }
    for (char *blank = assembly; (blank = strchr(blank, ' '));)
        *blank = '_';
    return assembly;
}

char *perfview_method(const char *name, const char *module, const char *tier)
{
    const char *dot = end_of_type(name);
    char *assembly = assembly_of(module);
    char *method = format_string("[%s] %.*s%s%s%s", assembly, dot ? (int)(dot - name) : 0, name,
                                 dot ? "::" : "", dot ? dot + 1 : name, tier_suffix(tier));
    free(assembly);
    return method;
}
