/* Where each Java package came from. It is logged as a module without code, whose name is
 * "com.acme.*" and whose path is the jar or directory of its first class. The place of the main
 * class is also logged as MAIN_PACKAGE. The JDK's own classes are left out. */
#ifndef OTHER_PLUGINS_JVM_PACKAGES_H
#define OTHER_PLUGINS_JVM_PACKAGES_H

#include <jvmti.h>

/* Any thread may call it. It only reads fields, and so runs none of the program's code. */
void packages_log(jvmtiEnv *jvmti, JNIEnv *jni, jclass holder);

/* Before the first class of each log. */
void packages_start(jvmtiEnv *jvmti);

#endif
