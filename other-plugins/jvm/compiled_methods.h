/* Logs a method that HotSpot has compiled, with the methods that were inlined into it. */
#ifndef OTHER_PLUGINS_JVM_COMPILED_METHODS_H
#define OTHER_PLUGINS_JVM_COMPILED_METHODS_H

#include <jvmti.h>

/* `records` is the `compile_info` of the event. */
void compiled_methods_load(jvmtiEnv *jvmti, jmethodID id, const void *address, size_t size,
                           const void *records);

/* Frees all that is kept between methods. */
void compiled_methods_forget(void);

#endif
