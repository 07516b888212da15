/* Java's names as its source spells them, from the JVM's descriptors. */
#ifndef OTHER_PLUGINS_JVM_SPELLING_H
#define OTHER_PLUGINS_JVM_SPELLING_H

#include "common/text.h"

/* "Ljava/util/Arrays;", "fill" and "([Ljava/lang/Object;I)V" give
 * "java.util.Arrays.fill(Object[], int)". */
void spell_java_method(struct text *text, const char *holder, const char *name,
                       const char *descriptor);

/* "[Ljava/lang/String;" gives "java.lang.String[]". */
void spell_java_type(struct text *text, const char *signature);

/* "Ljava/util/Arrays;" gives "java.util.". */
void spell_java_package(struct text *text, const char *holder);

/* "Ljava/util/Arrays;" and "Arrays.java" give "java/util/Arrays.java". */
void spell_java_file(struct text *text, const char *holder, const char *file);

#endif
