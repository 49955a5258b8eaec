/* arrow_type.h: the Arrow type that a column came in, and is to go out in.
 * The engine holds values in its own few forms. This says how they map to Arrow's, without loss. */
#ifndef TN_ARROW_TYPE_H
#define TN_ARROW_TYPE_H

#include "data/batch.h"

/* With what the engine holds for each. */
typedef enum {
    TN_ARROW_NULL,      /* empty text */
    TN_ARROW_BOOLEAN,   /* an integer */
    TN_ARROW_SIGNED,    /* an integer */
    TN_ARROW_UNSIGNED,  /* an integer, or for 64 bits a decimal */
    TN_ARROW_FLOAT,     /* a double */
    TN_ARROW_DECIMAL,   /* a decimal */
    TN_ARROW_DATE,      /* days */
    TN_ARROW_TIMESTAMP, /* microseconds, or nanoseconds if that is its unit */
    TN_ARROW_TIME,      /* seconds, as a decimal */
    TN_ARROW_DURATION,  /* the same */
    TN_ARROW_BYTES,     /* text; `size` is that of an offset */
    TN_ARROW_VIEW,      /* text */
    TN_ARROW_FIXED_BYTES,
    /* The rest are packed into text that nothing looks at. */
    TN_ARROW_INTERVAL,
    TN_ARROW_LIST,       /* or a map; `size` is that of an offset */
    TN_ARROW_FIXED_LIST, /* of `size` items */
    TN_ARROW_STRUCT,
    TN_ARROW_UNREADABLE, /* such as a union, or whatever holds one */
} tn_arrow_kind;

#define TN_MICROSECOND_DIGITS 6
#define TN_NANOSECOND_DIGITS 9

typedef struct tn_arrow_type tn_arrow_type;
struct tn_arrow_type {
    tn_arrow_kind kind;
    size_t size;          /* bytes of a value, unless the kind says otherwise */
    int precision, scale; /* of a decimal; the scale also counts a time's digits of a second */
    bool is_binary, is_uuid, has_zone;
    /* Of an extension type that tenon does not know. What it stores is not what it means, so it is
     * packed whatever its kind. A dictionary's values have this if its indices do. */
    bool is_opaque;

    const char *format, *name;
    tn_text metadata; /* which holds an extension type */
    int64_t flags;
    const tn_arrow_type *children;
    size_t child_count;

    const tn_arrow_type *dictionary; /* if not NULL, the type of the values; this is the indices' */
    const tn_text *entries;          /* of an ordered dictionary, as it first came */
    size_t entry_count;
};

static inline const tn_arrow_type *tn_arrow_value_type(const tn_arrow_type *type) {
    return type->dictionary ? type->dictionary : type;
}

/* Fills in what a format string says. The string outlives the type. */
tn_arrow_type tn_arrow_type_of(const char *format);

tn_type tn_arrow_storage(const tn_arrow_type *type);

/* Empty if the type is no extension. Its parameters are in a form of its own. */
tn_text tn_arrow_extension_name(const tn_arrow_type *type);
tn_text tn_arrow_extension_parameters(const tn_arrow_type *type);

/* Whether both are opaque, and the same packed bytes mean the same in both. */
bool tn_same_opaque_type(const tn_arrow_type *a, const tn_arrow_type *b);

/* The type, or the part of it, that Parquet has no form for. NULL if there is none. */
const tn_arrow_type *tn_part_beyond_parquet(const tn_arrow_type *type);

/* For messages: "list", "struct". */
const char *tn_arrow_kind_name(const tn_arrow_type *type);

/* Accepts NULLs. */
bool tn_same_arrow_type(const tn_arrow_type *a, const tn_arrow_type *b);

/* NULL if memory ran out. */
const tn_arrow_type *tn_copy_arrow_type(tn_context *ctx, tn_arena *arena,
                                        const tn_arrow_type *type);

#endif
