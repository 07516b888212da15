/* Stands in for runtimes that the plugins do not know. It is a Node with a V8 of the future, and
 * given the JVM plugin's path it loads that as a JVM that is not HotSpot. */
#include "common/basics.h"

#include <dlfcn.h>
#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>

EXPORTED void node_module_register(void);
EXPORTED const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv");

void node_module_register(void)
{
}

const char *v8_version(void)
{
    return "99.1";
}

static jvmtiError get_property(jvmtiEnv *jvmti, const char *name, char **value)
{
    (void)jvmti;
    (void)name;
    *value = (char *)"Eclipse OpenJ9 VM";
    return JVMTI_ERROR_NONE;
}

static jvmtiError succeed(void)
{
    return JVMTI_ERROR_NONE;
}

/* A call of any other function crashes. */
static jint get_environment(JavaVM *vm, void **environment, jint version)
{
    static const struct jvmtiInterface_1_ functions = {
        .GetSystemProperty = get_property,
        .Deallocate = (__typeof__(functions.Deallocate))(void (*)(void))succeed,
        .DisposeEnvironment = (__typeof__(functions.DisposeEnvironment))(void (*)(void))succeed,
    };
    static jvmtiEnv jvmti = &functions;
    (void)vm;
    (void)version;
    *environment = (void *)&jvmti;
    return JNI_OK;
}

int main(int count, char **arguments)
{
    static const struct JNIInvokeInterface_ functions = {.GetEnv = get_environment};
    JavaVM vm = &functions;
    void *plugin = count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    jint (*on_load)(JavaVM *, char *, void *) = plugin ? dlsym(plugin, "Agent_OnLoad") : NULL;
    if (count > 1 && (!on_load || on_load(&vm, NULL, NULL) != JNI_OK))
        return 1;
    puts("done");
    return 0;
}
