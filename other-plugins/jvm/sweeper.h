/* Follows Java objects with JNI's weak references. The JVM allows no JNI call while it tells of a
 * collection, so a daemon thread looks at them after each. */
#ifndef OTHER_PLUGINS_JVM_SWEEPER_H
#define OTHER_PLUGINS_JVM_SWEEPER_H

#include <jni.h>

/* Both are for threads that the JVM knows, and may be repeated. */
void sweeper_start(JavaVM *machine);
void sweeper_stop(void);

/* For any thread, during a pause too. */
void sweeper_wake(void);

#endif
