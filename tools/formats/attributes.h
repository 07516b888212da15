/* Lists such as "service.name=shop,zone=eu%20west", in which OpenTelemetry's variables give
 * attributes and headers. A trace keeps what it knows of each service in this form. */
#ifndef TOOLS_FORMATS_ATTRIBUTES_H
#define TOOLS_FORMATS_ATTRIBUTES_H

#include "tools/base/memory.h"

/* OpenTelemetry's names. */
#define ATTRIBUTE_SERVICE "service.name"
#define ATTRIBUTE_HOST "host.name"
#define ATTRIBUTE_CONTAINER "container.id"
#define ATTRIBUTE_POD "k8s.pod.name"
#define ATTRIBUTE_NAMESPACE "k8s.namespace.name"
#define ATTRIBUTE_RUNTIME "process.runtime.name"

enum {
    MOST_ATTRIBUTES = 64
};

struct attribute {
    char *key, *value;
};

/* In the order of their keys. All zeros is empty. */
struct attributes {
    VECTOR(struct attribute) all;
};

/* Replaces an earlier value; an empty or NULL one changes nothing. False if there is no room. */
bool attributes_set(struct attributes *attributes, const char *key, const char *value);
void attributes_set_all(struct attributes *attributes, const struct attributes *more);
void attributes_remove(struct attributes *attributes, const char *key);

/* NULL if it is absent. */
const char *attributes_get(const struct attributes *attributes, const char *key);

/* Adds those of `list`, which may be NULL. Adds none, and is false, if an item lacks its key or its
 * '=', or there are too many. */
bool attributes_parse(struct attributes *attributes, const char *list);

/* To be freed. It is one line, and equal for equal attributes. */
char *attributes_text(const struct attributes *attributes);

void attributes_free(struct attributes *attributes);

#endif
