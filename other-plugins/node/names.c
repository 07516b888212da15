#include "other-plugins/node/names.h"

#include "common/basics.h"

#define FILE_SCHEME "file://"

struct rest {
    const char *text;
    size_t length;
};

static bool take(struct rest *rest, const char *prefix)
{
    size_t length = strlen(prefix);
    if (rest->length < length || memcmp(rest->text, prefix, length) != 0)
        return false;
    *rest = (struct rest){rest->text + length, rest->length - length};
    return true;
}

static bool take_ending(struct rest *rest, const char *ending)
{
    size_t length = strlen(ending);
    if (rest->length < length || memcmp(rest->text + rest->length - length, ending, length) != 0)
        return false;
    rest->length -= length;
    return true;
}

static void take_tier(struct jitagent_code *code, struct rest *rest)
{
    static const struct {
        const char *marker;
        const char *tier;
        enum jitagent_kind kind;
    } tiers[] = {
        {"*", "TurboFan", JITAGENT_KIND_OPTIMIZED},  {"o*", "TurboFan", JITAGENT_KIND_OPTIMIZED},
        {"+", "Maglev", JITAGENT_KIND_OPTIMIZED},    {"o+", "Maglev", JITAGENT_KIND_OPTIMIZED},
        {"^", "Sparkplug", JITAGENT_KIND_BASELINE},  {"~", "Ignition", JITAGENT_KIND_INTERPRETED},
        {"", "Ignition", JITAGENT_KIND_INTERPRETED},
    };
    size_t i = 0;
    while (!take(rest, tiers[i].marker))
        i++;
    code->tier = tiers[i].tier;
    code->kind = tiers[i].kind;
    if (code->kind == JITAGENT_KIND_OPTIMIZED)
        take(rest, "'"); /* it is specialised to one closure */
}

static void add_function(struct text *name, struct rest rest, const char *unnamed)
{
    if (rest.length == 0 || rest.text[0] == ' ')
        text_add(name, unnamed);
    const char *scheme = memmem(rest.text, rest.length, " " FILE_SCHEME, strlen(" " FILE_SCHEME));
    if (scheme) {
        size_t before = (size_t)(scheme + 1 - rest.text);
        text_add_bytes(name, rest.text, before);
        rest = (struct rest){scheme + 1, rest.length - before};
        take(&rest, FILE_SCHEME);
    }
    text_add_bytes(name, rest.text, rest.length);
}

static bool describe_wasm(struct jitagent_code *code, struct rest *rest)
{
    bool is_baseline = take_ending(rest, "-liftoff");
    if (!is_baseline && !take_ending(rest, "-turbofan"))
        return false;
    code->tier = is_baseline ? "Liftoff" : "TurboFan";
    code->kind = is_baseline ? JITAGENT_KIND_BASELINE : JITAGENT_KIND_OPTIMIZED;
    return true;
}

void describe_v8_code(struct jitagent_code *code, struct text *name, const char *given,
                      size_t length)
{
    struct rest rest = {given, length};
    code->name = name->data;
    bool is_script = take(&rest, "Script:") || take(&rest, "Eval:");
    if (is_script || take(&rest, "JS:") || take(&rest, "LazyCompile:") ||
        take(&rest, "Function:") || take(&rest, "InterpretedFunction:")) {
        if (!describe_wasm(code, &rest))
            take_tier(code, &rest);
        add_function(name, rest, is_script ? "(script)" : "(anonymous)");
        return;
    }
    /* V8 may run a builtin both in its own file, where it has this name, and in a copy. */
    if (take(&rest, "Builtin:"))
        text_add(name, "Builtins_");
    text_add_bytes(name, rest.text, rest.length);
    code->kind = take(&rest, "BytecodeHandler:") ? JITAGENT_KIND_INTERPRETED
                 : take(&rest, "RegExp")         ? JITAGENT_KIND_OPTIMIZED
                                                 : JITAGENT_KIND_RUNTIME;
    /* Sparkplug's code jumps here to return. */
    if (strcmp(name->data, "Builtins_BaselineLeaveFrame") == 0)
        code->flags |= JITAGENT_CODE_OSR;
}

bool script_in_name(const char *name, struct text *script)
{
    /* A path may have blanks, and so may the name of an accessor. */
    const char *start = strstr(name, " /") ? strstr(name, " /") : strrchr(name, ' ');
    if (!start)
        return false;
    size_t length = strlen(++start);
    for (int numbers = 0; numbers < 2; numbers++) {
        size_t end = length;
        while (length && start[length - 1] >= '0' && start[length - 1] <= '9')
            length--;
        if (length < end && length && start[length - 1] == ':')
            length--;
        else
            length = end;
    }
    text_add_bytes(script, start, length);
    return length > 0;
}
