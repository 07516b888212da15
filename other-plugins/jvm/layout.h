/* What JVMTI does not tell, read from HotSpot's own structures. Their layout is taken from the
 * tables that the JVM exports for debuggers, and is tried on one method before it is trusted. */
#ifndef OTHER_PLUGINS_JVM_LAYOUT_H
#define OTHER_PLUGINS_JVM_LAYOUT_H

#include <jvmti.h>
#include <stddef.h>

/* The JVM's record of a method whose class cannot be unloaded meanwhile. NULL if the layout is not
 * known. */
const void *layout_method(jvmtiEnv *jvmti, jmethodID id, size_t *size);

/* The level, from 1 to 4, at which the method was compiled to `code`; 0 for the wrapper of a native
 * method, and -1 if it is not known. */
int layout_compilation_level(jvmtiEnv *jvmti, jmethodID id, const void *code);

#endif
