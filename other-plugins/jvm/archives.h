/* A JVM that is to write a class archive exits if it has an agent among its options. */
#ifndef OTHER_PLUGINS_JVM_ARCHIVES_H
#define OTHER_PLUGINS_JVM_ARCHIVES_H

#include <jni.h>
#include <stdbool.h>

/* False only if it is sure not to. `jvm_path` is that of libjvm.so. */
bool jvm_may_write_archive(const JavaVMInitArgs *arguments, const char *jvm_path);

#endif
