/* The way in for the preloaded agent. The JVM prints a banner for every variable that can give it
 * an option, so -agentpath is added to the options that the JDK's launcher creates it with. The
 * launcher looks that function up with dlsym. Where the JVM might exit over the option, the plugin
 * joins it once it is created, as for an attach, and misses a little of its start. */
#include "agent/host/import_hook.h"
#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "other-plugins/jvm/archives.h"

#include <dlfcn.h>
#include <jvmti.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EXPORTED void jitagent_plugin_preload(void);

static jint (*create_jvm)(JavaVM **, void **, void *);

static jint create_jvm_and_join(JavaVM **vm, void **environment, void *arguments)
{
    jint result = create_jvm(vm, environment, arguments);
    if (result == JNI_OK)
        Agent_OnAttach(*vm, NULL, NULL);
    return result;
}

static jint create_jvm_with_agent(JavaVM **vm, void **environment, void *given)
{
    static char option[PATH_MAX + 16];
    JavaVMInitArgs arguments = *(JavaVMInitArgs *)given;
    size_t count = (size_t)arguments.nOptions;
    Dl_info self;
    Dl_info jvm;
    /* The JVM would cut the path at an equals sign, and the minimal VM has no JVMTI. */
    bool takes_option = dladdr(option, &self) && !strchr(self.dli_fname, '=') &&
                        dladdr((void *)create_jvm, &jvm) &&
                        !strstr(jvm.dli_fname, "/minimal/libjvm.so") &&
                        !jvm_may_write_archive(&arguments, jvm.dli_fname);
    JavaVMOption *options = takes_option ? calloc(count + 1, sizeof *options) : NULL;
    if (!options)
        return create_jvm_and_join(vm, environment, given);
    snprintf(option, sizeof option, "-agentpath:%s", self.dli_fname);
    memcpy(options, arguments.options, count * sizeof *options);
    options[arguments.nOptions++].optionString = option;
    arguments.options = options;
    jint result = create_jvm(vm, environment, &arguments);
    free(options);
    return result;
}

static void *look_up_for_launcher(void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found || strcmp(name, "JNI_CreateJavaVM") != 0)
        return found;
    create_jvm = (jint(*)(JavaVM **, void **, void *))found;
    return (void *)create_jvm_with_agent;
}

void jitagent_plugin_preload(void)
{
    if (!import_hook(dlsym(RTLD_DEFAULT, "JLI_Launch"), "dlsym",
                     (void (*)(void))look_up_for_launcher))
        jitagent_warn("this Java launcher is not known; give it -agentpath: with the path of "
                      "libjitagent-jvm.so");
}
