/* Embeds Mono: mono_host LIBRARY DEBUGGING PROGRAM [ARGUMENT...]. It turns debug support on
 * "early", "late" or "never". Built with LINKED, it calls the Mono that it was linked with. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef LINKED
#include <mono/jit/jit.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/mono-config.h>
#include <mono/metadata/mono-debug.h>
#define CALL(type, name) name
#else
#define CALL(type, name) ((type(*)())dlsym(library, #name))
#endif

int main(int count, char **arguments)
{
    void *library = dlopen(*arguments[1] ? arguments[1] : NULL, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return puts(dlerror());
    CALL(void, mono_config_parse)(NULL);
    if (strcmp(arguments[2], "early") == 0)
        CALL(void, mono_debug_init)(1);
    void *domain = CALL(void *, mono_jit_init)("host");
    if (strcmp(arguments[2], "late") == 0) {
        CALL(void, mono_debug_init)(1);
        CALL(void, mono_debug_domain_create)(domain);
    }
    void *assembly = CALL(void *, mono_domain_assembly_open)(domain, arguments[3]);
    return CALL(int, mono_jit_exec)(domain, assembly, count - 3, arguments + 3);
}
