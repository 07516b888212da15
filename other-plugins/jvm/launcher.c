/* The way in for the preloaded agent. The JVM prints a banner for every variable that can give it
 * an option, so -agentpath is added to the options that the JDK's launcher creates it with. The
 * launcher looks that function up with dlsym. */
#include "agent/host/import_hook.h"
#include "agent/include/jitagent.h"
#include "common/basics.h"

#include <dlfcn.h>
#include <jni.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EXPORTED void jitagent_plugin_preload(void);

static jint (*create_jvm)(JavaVM **, void **, void *);

static jint create_jvm_with_agent(JavaVM **vm, void **environment, void *given)
{
    static char option[PATH_MAX + 16];
    JavaVMInitArgs arguments = *(JavaVMInitArgs *)given;
    size_t count = (size_t)arguments.nOptions;
    JavaVMOption *options = calloc(count + 1, sizeof *options);
    Dl_info self;
    /* The JVM would cut the path at an equals sign, and exit when it cannot load that. */
    if (!options || !dladdr(option, &self) || strchr(self.dli_fname, '=')) {
        jitagent_warn("Java code will have no names: the JVM takes no agent with = in its path");
        free(options);
        return create_jvm(vm, environment, given);
    }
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
    /* The minimal VM has no JVMTI, and exits when it is given an agent. */
    Dl_info jvm;
    if (dladdr(found, &jvm) && strstr(jvm.dli_fname, "/minimal/libjvm.so")) {
        jitagent_warn("Java code will have no names: the minimal VM takes no agents");
        return found;
    }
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
