/* schema.h: between Arrow's schemas and tenon's descriptions of their types. */
#ifndef TN_ARROW_SCHEMA_H
#define TN_ARROW_SCHEMA_H

#include "io/arrow/layout.h"

/* Describes the rows of the input `name`: a struct, whose children are the columns. Nothing points
 * into `schema` afterwards. */
TN_CHECKED tn_status tn_arrow_import_schema(tn_context *ctx, tn_arena *arena, const char *name,
                                            const struct ArrowSchema *schema, tn_arrow_type *rows);

/* The schema owns all that it points to. It is released if this fails, for want of memory. */
TN_CHECKED bool tn_arrow_export_schema(const tn_arrow_type *type, struct ArrowSchema *schema);

/* Whether an array has the buffers, children and lengths that its type calls for. */
bool tn_arrow_has_shape(const tn_arrow_type *type, const struct ArrowArray *array);

#endif
