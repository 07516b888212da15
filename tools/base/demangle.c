#include "tools/base/demangle.h"

#include "tools/base/memory.h"

#include <libiberty/demangle.h>

char *readable_symbol(const char *symbol)
{
    char *plain = copy_string(symbol);
    if (*plain)
        plain[1 + strcspn(plain + 1, "@")] = '\0';
    char *demangled =
        plain[0] == '_' ? cplus_demangle(plain, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;
    if (!demangled)
        return plain;
    free(plain);
    return demangled;
}
