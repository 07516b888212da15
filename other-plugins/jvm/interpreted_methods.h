/* Names for interpreted frames. Such a frame points to the JVM's record of its method, so each
 * method's record is logged as its bytecode before it can run. */
#ifndef OTHER_PLUGINS_JVM_INTERPRETED_METHODS_H
#define OTHER_PLUGINS_JVM_INTERPRETED_METHODS_H

#include <jvmti.h>

/* `flags` are further enum jitagent_code_flags. */
void interpreted_methods_log(jvmtiEnv *jvmti, jclass holder, unsigned flags);

/* For all classes that are already prepared. It also logs their packages. */
void interpreted_methods_log_all(jvmtiEnv *jvmti, JNIEnv *jni);

/* A class that another agent redefines gets new records, perhaps where other methods' were, and no
 * event tells of it. From now on `redefined` is called for each such class. */
void interpreted_methods_watch(jvmtiEnv *jvmti, void (*redefined)(jclass holder));

#endif
