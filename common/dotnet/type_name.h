/* Spells types as C# does: System.Collections.Generic.Dictionary<string, int[]>.Enumerator. */
#ifndef COMMON_DOTNET_TYPE_NAME_H
#define COMMON_DOTNET_TYPE_NAME_H

#include "common/dotnet/metadata.h"
#include "common/text.h"

enum {
    MOST_TYPE_ARGUMENTS = 32,
    DEEPEST_TYPE = 24,
    MANAGED_NAME_SIZE = 4096,
};

enum element_type {
    ELEMENT_VOID = 0x01,
    ELEMENT_POINTER = 0x0f,
    ELEMENT_BY_REF = 0x10,
    ELEMENT_VALUE_TYPE = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_TYPE_PARAMETER = 0x13,
    ELEMENT_ARRAY = 0x14,
    ELEMENT_GENERIC_INSTANCE = 0x15,
    ELEMENT_FUNCTION_POINTER = 0x1b,
    ELEMENT_VECTOR = 0x1d,
    ELEMENT_METHOD_PARAMETER = 0x1e,
    ELEMENT_REQUIRED_MODIFIER = 0x1f,
    ELEMENT_OPTIONAL_MODIFIER = 0x20,
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
    /* Only in ReadyToRun signatures. */
    ELEMENT_NATIVE_VALUE_TYPE = 0x3d,
    ELEMENT_CANON = 0x3e,
    ELEMENT_OTHER_MODULE = 0x3f,
};

/* The spelt-out arguments of a generic type or method. Start with `count` and `used` zero. */
struct type_arguments {
    uint32_t count;
    size_t used;
    const char *names[MOST_TYPE_ARGUMENTS];
    char storage[MANAGED_NAME_SIZE];
};

/* Spell one more argument into the text that `begin` returns, then hand it to `end`. */
struct text type_arguments_begin(struct type_arguments *arguments);
void type_arguments_end(struct type_arguments *arguments, const struct text *text);

/* Yields the arguments of a generic type one after another. */
struct argument_source {
    uint32_t count;
    void (*add)(void *context, uint32_t index, struct text *text);
    void *context;
};

struct argument_source type_arguments_source(const struct type_arguments *arguments);

/* What the tokens and type parameters of a signature refer to. Any member may be NULL. */
struct signature_scope {
    const struct metadata *metadata;
    const struct type_arguments *type_arguments;
    const struct type_arguments *method_arguments;
    /* Finds the module that a ReadyToRun signature switches to. */
    const struct metadata *(*other_module)(void *context, uint32_t index);
    void *context;
};

/* Of a TypeDef or TypeRef; 0 unless it is nested. */
uint32_t enclosing_type(const struct metadata *metadata, uint32_t token);

/* A TypeDef or TypeRef, with its enclosing types and its arguments each in their place. */
void type_name_add(struct text *text, const struct metadata *metadata, uint32_t token,
                   struct argument_source arguments);

/* Turns "System.Int32" into "int" and the like, if that is what the text ends with from `start`. */
void type_name_use_keyword(struct text *text, size_t start);

/* Reads one type. With a NULL `text` it is only passed over. A malformed one fails the cursor. */
void type_name_read(struct text *text, struct cursor *signature,
                    const struct signature_scope *scope);

/* Reads the token that follows ELEMENT_CLASS or ELEMENT_VALUE_TYPE. */
uint32_t type_name_read_token(struct cursor *signature);

#endif
