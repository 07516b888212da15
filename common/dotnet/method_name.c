#include "common/dotnet/method_name.h"

#include "common/basics.h"

struct span {
    const char *start;
    size_t length;
};

/* Compilers name what they generate "<origin>kind", which no source name can look like. */
struct generated {
    struct span origin;
    struct span kind;
};

static bool span_starts_with(struct span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static void add_span(struct text *text, struct span span)
{
    text_add_bytes(text, span.start, span.length);
}

/* The length of `span` up to the first `stop` that is outside all brackets. */
static size_t length_until(struct span span, char stop)
{
    int depth = 0;
    for (size_t i = 0; i < span.length; i++) {
        char character = span.start[i];
        if (character == stop && depth == 0)
            return i;
        depth += (character == '<' || character == '[') - (character == '>' || character == ']');
    }
    return span.length;
}

static struct span after(struct span span, size_t length)
{
    length = SMALLER(length, span.length);
    return (struct span){span.start + length, span.length - length};
}

static bool split_generated(struct span name, struct generated *generated)
{
    if (!span_starts_with(name, "<"))
        return false;
    struct span rest = after(name, 1);
    generated->origin = (struct span){rest.start, length_until(rest, '>')};
    generated->kind = after(rest, generated->origin.length + 1);
    return generated->kind.length > 0;
}

/* `closure_origin` stands in for the empty origin of mcs's "<>m__0". */
static void add_member(struct text *name, struct span member, struct span closure_origin,
                       unsigned depth)
{
    struct generated generated;
    if (depth > DEEPEST_TYPE || !split_generated(member, &generated)) {
        add_span(name, member);
        return;
    }
    struct span kind = generated.kind;
    bool is_lambda = span_starts_with(kind, "b__") || span_starts_with(kind, "m__");
    bool is_local_function = span_starts_with(kind, "g__");
    if (!is_lambda && !is_local_function && !span_starts_with(kind, "$")) {
        add_span(name, member);
        return;
    }
    struct span origin = generated.origin.length ? generated.origin : closure_origin;
    add_member(name, origin, (struct span){"", 0}, depth + 1);
    struct span arguments = after(kind, length_until(kind, '<'));
    struct span own = after((struct span){kind.start, kind.length - arguments.length}, 3);
    if (is_lambda) {
        size_t method_number = length_until(own, '_');
        text_add(name, origin.length ? ".lambda#" : "lambda#");
        add_span(name, method_number < own.length ? after(own, method_number + 1) : own);
    } else if (is_local_function) {
        text_add_char(name, '.');
        text_add_bytes(name, own.start, length_until(own, '|'));
    }
    add_span(name, arguments);
}

/* A local function gets its captured variables as extra parameters at the end. */
static void add_parameters(struct text *name, const struct method_parts *parts)
{
    struct span all = {parts->parameters, strlen(parts->parameters)};
    const char *captured = strstr(parts->method, ">g__") ? strstr(all.start, "<>c__Display") : NULL;
    if (captured) {
        size_t kept = 0;
        for (size_t end = length_until(all, ','); all.start + end < captured;
             end += 1 + length_until(after(all, end + 1), ','))
            kept = end;
        all.length = kept;
    }
    text_add_char(name, '(');
    add_span(name, all);
    text_add_char(name, ')');
}

static bool is_closure(const struct generated *type)
{
    return span_starts_with(type->kind, type->origin.length ? "c__AnonStorey" : "c");
}

static bool is_state_machine(const struct generated *type)
{
    return type->origin.length &&
           (span_starts_with(type->kind, "d") || span_starts_with(type->kind, "c__async") ||
            span_starts_with(type->kind, "c__Iterator"));
}

void method_name_compose(struct text *name, const struct method_parts *parts)
{
    struct span closure_origin = {"", 0};
    for (struct span rest = {parts->type, strlen(parts->type)}; rest.length;) {
        struct span type = {rest.start, length_until(rest, '.')};
        rest = after(rest, type.length + 1);
        struct generated generated;
        bool is_generated = split_generated(type, &generated);
        bool holds_lambda = rest.length || parts->method[0] == '<';
        if (is_generated && holds_lambda &&
            (is_closure(&generated) || is_state_machine(&generated))) {
            closure_origin = generated.origin;
            continue;
        }
        if (is_generated && is_state_machine(&generated)) {
            add_member(name, generated.origin, closure_origin, 0);
            add_span(name, after(generated.kind, length_until(generated.kind, '<')));
            if (strcmp(parts->method, "MoveNext") == 0) {
                text_add(name, parts->returns_void ? " [async]" : " [iterator]");
                return;
            }
            text_add(name, " [state machine]");
        } else {
            add_span(name, type);
        }
        text_add_char(name, '.');
    }
    add_member(name, (struct span){parts->method, strlen(parts->method)}, closure_origin, 0);
    add_parameters(name, parts);
}

static uint32_t declaring_type(const struct metadata *metadata, uint32_t method)
{
    static const enum table parents[8] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF,
                                          TABLE_METHOD_DEF, TABLE_TYPE_SPEC};
    if (token_table(method) == TABLE_METHOD_DEF)
        return token_of(TABLE_TYPE_DEF,
                        metadata_search(metadata, TABLE_TYPE_DEF, 5, token_row(method)));
    uint32_t coded = metadata_cell(metadata, method, 0);
    uint32_t parent = token_of(parents[coded & 7], coded >> 3);
    if (token_table(parent) != TABLE_TYPE_SPEC)
        return parent;
    struct cursor instance = metadata_blob(metadata, parent, 0);
    if (cursor_u8(&instance) != ELEMENT_GENERIC_INSTANCE)
        return 0;
    cursor_u8(&instance);
    return type_name_read_token(&instance);
}

static bool read_signature(struct text *parameters, struct cursor signature,
                           const struct signature_scope *scope, bool *returns_void)
{
    const uint8_t is_generic = 0x10;
    if (cursor_u8(&signature) & is_generic)
        metadata_read_unsigned(&signature);
    uint32_t count = metadata_read_unsigned(&signature);
    *returns_void = cursor_peek(&signature) == ELEMENT_VOID;
    type_name_read(NULL, &signature, scope);
    for (uint32_t i = 0; i < count && !signature.failed; i++) {
        text_add(parameters, i ? ", " : "");
        type_name_read(parameters, &signature, scope);
    }
    return !signature.failed;
}

bool method_name_from_metadata(struct text *name, uint32_t token,
                               const struct signature_scope *scope)
{
    const struct metadata *metadata = scope->metadata;
    bool is_definition = token_table(token) == TABLE_METHOD_DEF;
    if (!metadata || (!is_definition && token_table(token) != TABLE_MEMBER_REF))
        return false;
    char buffers[3][MANAGED_NAME_SIZE];
    struct text type = text_over(buffers[0], sizeof buffers[0]);
    struct text method = text_over(buffers[1], sizeof buffers[1]);
    struct text parameters = text_over(buffers[2], sizeof buffers[2]);
    struct method_parts parts = {type.data, method.data, parameters.data, false};

    text_add(&method, metadata_string(metadata, token, is_definition ? 3 : 1));
    struct cursor signature = metadata_blob(metadata, token, is_definition ? 4 : 2);
    if (method.length == 0 || !read_signature(&parameters, signature, scope, &parts.returns_void))
        return false;
    for (uint32_t i = 0; i < scope->method_arguments->count; i++) {
        text_add(&method, i ? ", " : "<");
        text_add(&method, scope->method_arguments->names[i]);
    }
    text_add(&method, scope->method_arguments->count ? ">" : "");
    type_name_add(&type, metadata, declaring_type(metadata, token),
                  type_arguments_source(scope->type_arguments));
    method_name_compose(name, &parts);
    return true;
}
