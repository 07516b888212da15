/* The metadata that NativeAOT keeps for the stack traces of exceptions: a list of methods by
 * address, and the records that spell their names. */
#ifndef COMMON_DOTNET_NATIVE_METADATA_H
#define COMMON_DOTNET_NATIVE_METADATA_H

#include "common/cursor.h"
#include "common/text.h"

struct native_method {
    uint64_t address;
    uint32_t owner;                            /* a token */
    uint32_t name, signature, type_parameters; /* offsets of records */
    bool has_parameter_records; /* the list at `type_parameters` is of those, and not of names */
};

/* Fills in the name, signature and type parameters from the record that reflection has of a method.
 */
bool native_method_read_record(struct native_method *method, struct cursor metadata,
                               uint32_t offset);

/* Reads the next entry of the list at `list_address`. It holds only what differs from the last, so
 * `method` has to be that one. Damage fails the cursor. */
void native_method_next(struct native_method *method, struct cursor *list, uint64_t list_address);

/* False if the records are damaged, or of another layout. */
bool native_method_name(const struct native_method *method, struct cursor metadata,
                        struct text *name, struct text *assembly);

#endif
