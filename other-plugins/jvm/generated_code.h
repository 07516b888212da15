/* The code that HotSpot generates for itself: the interpreter, adapters and other stubs. */
#ifndef OTHER_PLUGINS_JVM_GENERATED_CODE_H
#define OTHER_PLUGINS_JVM_GENERATED_CODE_H

#include <stddef.h>

/* Logs it, with unwind rules where its frames are unlike those of functions. */
void generated_code_load(const char *name, const void *address, size_t size);

#endif
