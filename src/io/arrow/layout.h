/* layout.h: where an Arrow array keeps its values.
 * A place counts from the start of the buffers, so it includes the array's offset. Foreign buffers
 * need not be aligned, and no slack follows them. */
#ifndef TN_ARROW_LAYOUT_H
#define TN_ARROW_LAYOUT_H

#include "data/arrow_type.h"
#include "tenon_arrow.h"

enum { TN_VALIDITY_BUFFER, TN_VALUES_BUFFER, TN_DATA_BUFFER };

/* A view array has these, then any number of data buffers, then the sizes of those. */
#define TN_FIXED_VIEW_BUFFERS 3
#define TN_INLINE_VIEW_SIZE 12

typedef struct __attribute__((packed, may_alias)) {
    uint32_t size;
    char start[4]; /* a short value runs on over the rest */
    uint32_t buffer, offset;
} tn_arrow_view;

static inline bool tn_bit(const void *bits, size_t place) {
    return ((const uint8_t *)bits)[place / 8] >> place % 8 & 1;
}

static inline size_t tn_bitmap_size(size_t count) { return (count + 7) / 8; }

/* NULL if the array, which is not of the null type, has no NULLs. */
static inline const uint8_t *tn_arrow_validity(const struct ArrowArray *array) {
    return array->null_count ? array->buffers[TN_VALIDITY_BUFFER] : NULL;
}

static TN_ALWAYS_INLINE int64_t tn_integer_in(const void *values, size_t place, size_t size,
                                              bool is_signed) {
    uint64_t value = 0;
    switch (size) {
    case 1:
        value = ((const uint8_t *)values)[place];
        return is_signed ? (int8_t)value : (int64_t)value;
    case 2:
        memcpy(&value, (const char *)values + 2 * place, 2);
        return is_signed ? (int16_t)value : (int64_t)value;
    case 4:
        value = tn_load32((const char *)values + 4 * place);
        return is_signed ? (int32_t)value : (int64_t)value;
    default: return (int64_t)tn_load64((const char *)values + 8 * place);
    }
}

static TN_ALWAYS_INLINE size_t tn_offset_in(const void *offsets, size_t place, size_t size) {
    return (size_t)tn_integer_in(offsets, place, size, false);
}

/* Stores the low `size` bytes of `value`. */
static TN_ALWAYS_INLINE void tn_put_integer(void *values, size_t place, size_t size,
                                            int64_t value) {
    switch (size) {
    case 1: memcpy((char *)values + place, &value, 1); break;
    case 2: memcpy((char *)values + 2 * place, &value, 2); break;
    case 4: memcpy((char *)values + 4 * place, &value, 4); break;
    default: memcpy((char *)values + 8 * place, &value, 8); break;
    }
}

static TN_ALWAYS_INLINE tn_text tn_viewed(const struct ArrowArray *array, size_t place) {
    const tn_arrow_view *view = (const tn_arrow_view *)array->buffers[TN_VALUES_BUFFER] + place;
    if (view->size <= TN_INLINE_VIEW_SIZE)
        return (tn_text){(const char *)view + offsetof(tn_arrow_view, start), view->size};
    return (tn_text){(const char *)array->buffers[TN_DATA_BUFFER + view->buffer] + view->offset,
                     view->size};
}

static inline size_t tn_arrow_buffer_count(const tn_arrow_type *type) {
    switch (type->kind) {
    case TN_ARROW_NULL: return 0;
    case TN_ARROW_FIXED_LIST:
    case TN_ARROW_STRUCT: return 1;
    case TN_ARROW_BYTES:
    case TN_ARROW_VIEW: return 3;
    default: return 2;
    }
}

static inline void tn_arrow_release(struct ArrowArray *array) {
    if (array->release) array->release(array);
}

/* Takes an array over, and leaves its old place released. */
static inline struct ArrowArray tn_arrow_move(struct ArrowArray *from) {
    struct ArrowArray array = *from;
    from->release = NULL;
    return array;
}

#endif
