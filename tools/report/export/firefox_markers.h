/* Runtime events as the Firefox Profiler's markers. It shows a marker's fields by a schema for the
 * marker's type, which is learnt here from the events that are written. */
#ifndef TOOLS_REPORT_EXPORT_FIREFOX_MARKERS_H
#define TOOLS_REPORT_EXPORT_FIREFOX_MARKERS_H

#include "tools/base/json.h"
#include "tools/formats/profile.h"

enum {
    OTHER_MARKERS = CODE_KIND_COUNT /* the category after the kinds of code */
};

/* All zeros is an empty set. */
struct marker_schemas {
    VECTOR(uint32_t) types; /* the events' names */
    VECTOR(struct schema_field {
        uint32_t type;
        uint32_t name;
        uint32_t earlier; /* how many of the event's fields before it have the same name */
        const char *format;
    })
    fields;
    struct word_map field_numbers;
};

const char *marker_title(const struct profile *profile, const struct profile_runtime_event *event);
unsigned marker_category(const struct profile *profile, const struct profile_runtime_event *event);

/* The members of its "data". */
void marker_write_fields(struct json *json, struct marker_schemas *schemas,
                         const struct profile *profile, const struct profile_runtime_event *event);

/* The member "markerSchema". */
void marker_write_schemas(struct json *json, const struct marker_schemas *schemas,
                          const struct profile *profile);
void marker_schemas_free(struct marker_schemas *schemas);

#endif
