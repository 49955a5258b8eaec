/* The loops are written once. An instruction set supplies only the steps on 64 bytes. */
#include "io/csv/index.h"

#include "base/match.h"

/* Writes `base` plus the number of each set bit, and then rubbish: a loop over the exact count
 * would be mispredicted on most stretches. */
typedef void spread_fn(uint64_t bits, size_t count, uint32_t base, uint32_t *offsets);

/* Each bit becomes the parity of the bits up to it. */
static TN_ALWAYS_INLINE uint64_t running_parity(uint64_t bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ bits << 32;
}

static bool starts_a_field(const char *text, size_t at, char delimiter) {
    while (at > 0 && tn_csv_is_blank(text[at - 1], delimiter)) at--;
    return at == 0 || text[at - 1] == delimiter || tn_csv_is_line_end(text[at - 1]);
}

/* What a stretch of 64 bytes needs to know of the one before. */
typedef struct {
    uint64_t inside;      /* all ones within quotes */
    uint64_t after_break; /* 1 after a delimiter or line end */
    uint64_t after_close; /* 1 after a closing quote */
    uint64_t after_open;  /* 1 after the quote that starts a field; kept only for bare NULLs */
} quote_state;

/* Returns the bytes within quotes. Parity alone would take a quote in mid-field for an opening one,
 * so the first opening quote that follows no break is looked at, and the parity taken again. */
static TN_ALWAYS_INLINE uint64_t follow_quotes(quote_state *state, const char *text, size_t base,
                                               char delimiter, uint64_t quotes, uint64_t breaks,
                                               uint64_t *odd) {
    uint64_t may_open = breaks << 1 | state->after_break;
    for (;;) {
        uint64_t inside = running_parity(quotes) ^ state->inside;
        uint64_t closing = quotes & ~inside;
        uint64_t after_close = closing << 1 | state->after_close;
        uint64_t doubtful = quotes & inside & ~(may_open | after_close);
        if (TN_LIKELY(!doubtful)) {
            *odd |= after_close & ~(breaks | quotes);
            state->inside = 0 - (inside >> 63);
            state->after_close = closing >> 63;
            return inside;
        }
        uint64_t first = doubtful & (0 - doubtful);
        *odd |= first;
        if (starts_a_field(text, base + (size_t)__builtin_ctzll(first), delimiter))
            may_open |= first;
        else
            quotes &= ~first;
    }
}

/* The quotes that directly follow the one that starts a field. */
static TN_ALWAYS_INLINE uint64_t second_quotes(quote_state *state, uint64_t quotes, uint64_t inside,
                                               uint64_t breaks) {
    uint64_t opening = quotes & inside & (breaks << 1 | state->after_break);
    uint64_t after_open = opening << 1 | state->after_open;
    state->after_open = opening >> 63;
    return quotes & after_open;
}

/* The doubled quotes, and the blanks next to a quote, in fields that may need their quotes for
 * them. `before` is the byte before the stretch. Of two bytes, the second is marked. */
static TN_ALWAYS_INLINE uint64_t kept_by_quotes(const char *bytes, char before, uint64_t quotes,
                                                uint64_t inside, tn_match_fn *match) {
    const uint64_t blanks = match(bytes, TN_BYTES_EQUAL, ' ') | match(bytes, TN_BYTES_EQUAL, '\t');
    const uint64_t after_quote = quotes << 1 | (before == '"'),
                   after_blank = blanks << 1 | (before == ' ') | (before == '\t');
    return (inside & after_quote & (quotes | blanks)) | (~inside & after_blank & quotes);
}

static TN_ALWAYS_INLINE tn_csv_summary index_text(tn_text text, tn_csv_dialect dialect,
                                                  tn_csv_marks *restrict marks,
                                                  tn_match_fn *match) {
    const bool converting = dialect.delimiter != dialect.output_delimiter;
    quote_state state = {.after_break = 1};
    uint64_t all_cr = 0, all_quotes = 0, all_odd = 0;
    size_t line_ends = 0, count = 0;
    for (size_t base = 0; base < text.size; base += 64) {
        const char *bytes = text.data + base;
        uint64_t delimiters = match(bytes, TN_BYTES_EQUAL, dialect.delimiter),
                 quotes = match(bytes, TN_BYTES_EQUAL, '"');
        uint64_t lf = match(bytes, TN_BYTES_EQUAL, '\n'), cr = match(bytes, TN_BYTES_EQUAL, '\r');
        uint64_t valid = UINT64_MAX, followed = UINT64_MAX;
        if (TN_UNLIKELY(text.size - base <= 64)) {
            valid >>= 64 - (text.size - base);
            followed = valid >> 1;
            delimiters &= valid, quotes &= valid, lf &= valid, cr &= valid;
        }
        uint64_t ends = lf, breaks = delimiters | lf | cr;
        uint64_t odd = converting ? match(bytes, TN_BYTES_EQUAL, dialect.output_delimiter) : 0;
        if (cr) {
            ends |= cr & followed & ~(lf >> 1 | (uint64_t)(bytes[64] == '\n') << 63);
            all_cr = 1;
        }
        line_ends += (size_t)__builtin_popcountll(ends);
        if (state.inside && !quotes && (!converting || bytes[-1] != '"')) { /* within a long cell */
            odd |= converting ? lf | cr : 0;
            delimiters = ends = state.after_open = 0;
        } else if (quotes | state.inside | state.after_close) {
            uint64_t inside =
                follow_quotes(&state, text.data, base, dialect.delimiter, quotes, breaks, &odd);
            if (dialect.bare_nulls) odd |= second_quotes(&state, quotes, inside, breaks);
            if (converting)
                odd |= (inside & (lf | cr)) |
                       kept_by_quotes(bytes, base ? bytes[-1] : '\n', quotes, inside, match);
            all_quotes |= quotes;
            delimiters &= ~inside;
            ends &= ~inside;
        }
        state.after_break = breaks >> 63;
        all_odd |= odd & valid;
        marks[count++] = (tn_csv_marks){{delimiters | ends, ends, odd & valid}};
    }
    while (count > 0 && !marks[count - 1].bits[TN_CSV_ENDS]) count--;
    return (tn_csv_summary){
        .whole_size =
            count ? count * 64 - (size_t)__builtin_clzll(marks[count - 1].bits[TN_CSV_ENDS]) : 0,
        .line_ends = line_ends,
        .ends_in_quotes = state.inside != 0,
        .has_cr = all_cr != 0,
        .has_quotes = all_quotes != 0,
        .has_odd = all_odd != 0,
    };
}

/* From the stretch at `base` over those that follow it and have no separator, some at a time. */
static TN_ALWAYS_INLINE size_t pass_long_cell(const tn_csv_marks *marks, size_t base, size_t to) {
    enum { STEP = 4 };
    for (; base + (size_t)STEP * 64 < to; base += (size_t)STEP * 64) {
        uint64_t any = 0;
#pragma GCC unroll 4
        for (size_t i = 1; i <= STEP; i++) any |= marks[base / 64 + i].bits[TN_CSV_SEPARATORS];
        if (any) break;
    }
    return base;
}

static TN_ALWAYS_INLINE size_t list_separators(const tn_csv_marks *marks, size_t from, size_t to,
                                               size_t wanted, uint32_t *offsets, size_t *ends,
                                               spread_fn *spread) {
    size_t count = 0, end_count = 0;
    uint8_t recent = UINT8_MAX; /* which of the last stretches had a separator */
    uint64_t valid = UINT64_MAX << from % 64;
    for (size_t base = from - from % 64; base < to && count < wanted; base += 64) {
        if (TN_UNLIKELY(to - base < 64)) valid &= UINT64_MAX >> (64 - (to - base));
        uint64_t bits = marks[base / 64].bits[TN_CSV_SEPARATORS] & valid;
        end_count += (size_t)__builtin_popcountll(marks[base / 64].bits[TN_CSV_ENDS] & valid);
        size_t more = (size_t)__builtin_popcountll(bits);
        spread(bits, more, (uint32_t)base, offsets + count);
        count += more;
        recent = recent << 1 | (more != 0);
        if (TN_UNLIKELY(!recent)) base = pass_long_cell(marks, base, to);
        valid = UINT64_MAX;
    }
    *ends = end_count;
    return count;
}

/* A bit for each of the next 64 bytes that is among `size`. */
static TN_ALWAYS_INLINE uint64_t first_bits(size_t size) {
    return size < 64 ? ((uint64_t)1 << size) - 1 : UINT64_MAX;
}

static TN_ALWAYS_INLINE char *copy_between_quotes(char *to, tn_text text, tn_match_fn *match) {
    size_t from = 0;
    for (size_t base = 0; base < text.size; base += 64) {
        uint64_t quotes =
            match(text.data + base, TN_BYTES_EQUAL, '"') & first_bits(text.size - base);
        for (; quotes; quotes &= quotes - 1) {
            const size_t quote = base + (size_t)__builtin_ctzll(quotes);
            to = tn_copy(to, (tn_text){text.data + from, quote - from});
            from = quote + 1;
        }
    }
    return tn_copy(to, tn_text_after(text, from));
}

static char *drop_quotes_anywhere(char *to, tn_text from) {
    return copy_between_quotes(to, from, tn_match_anywhere);
}

static inline void spread_portable(uint64_t bits, size_t count, uint32_t base, uint32_t *offsets) {
    const uint32_t *end = offsets + count;
    do {
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++) {
            *offsets++ = base + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
            bits &= bits - 1;
            __asm__("" ::: "memory"); /* packing them into a vector is slower than storing them */
        }
    } while (offsets < end);
}

static tn_csv_summary index_portable(tn_text text, tn_csv_dialect dialect, tn_csv_marks *marks) {
    return index_text(text, dialect, marks, tn_match_portable);
}

static size_t list_portable(const tn_csv_marks *marks, size_t from, size_t to, size_t wanted,
                            uint32_t *offsets, size_t *ends) {
    return list_separators(marks, from, to, wanted, offsets, ends, spread_portable);
}

#if defined(__x86_64__)

static TN_AVX2 tn_csv_summary index_avx2(tn_text text, tn_csv_dialect dialect,
                                         tn_csv_marks *marks) {
    return index_text(text, dialect, marks, tn_match_avx2);
}

static TN_AVX2 size_t list_avx2(const tn_csv_marks *marks, size_t from, size_t to, size_t wanted,
                                uint32_t *offsets, size_t *ends) {
    return list_separators(marks, from, to, wanted, offsets, ends, spread_portable);
}

static TN_AVX2 char *drop_quotes_avx2(char *to, tn_text from) {
    return copy_between_quotes(to, from, tn_match_avx2);
}

static TN_AVX512 char *drop_quotes_avx512(char *to, tn_text from) {
    for (size_t base = 0; base < from.size; base += 64) {
        const uint64_t kept =
            ~tn_match_avx512(from.data + base, TN_BYTES_EQUAL, '"') & first_bits(from.size - base);
        _mm512_storeu_si512(to,
                            _mm512_maskz_compress_epi8(kept, _mm512_loadu_si512(from.data + base)));
        to += __builtin_popcountll(kept);
    }
    return to;
}

static inline TN_AVX512 void spread_avx512(uint64_t bits, size_t count, uint32_t base,
                                           uint32_t *offsets) {
    const __m512i numbers = _mm512_setr_epi64(
        0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110, 0x1f1e1d1c1b1a1918,
        0x2726252423222120, 0x2f2e2d2c2b2a2928, 0x3736353433323130, 0x3f3e3d3c3b3a3938);
    const uint32_t *end = offsets + count;
    __m512i packed = _mm512_maskz_compress_epi8(bits, numbers);
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
        _mm512_storeu_si512(offsets, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        packed = _mm512_alignr_epi32(packed, packed, 4);
        offsets += 16;
    } while (offsets < end);
}

static TN_AVX512 tn_csv_summary index_avx512(tn_text text, tn_csv_dialect dialect,
                                             tn_csv_marks *marks) {
    return index_text(text, dialect, marks, tn_match_avx512);
}

static TN_AVX512 size_t list_avx512(const tn_csv_marks *marks, size_t from, size_t to,
                                    size_t wanted, uint32_t *offsets, size_t *ends) {
    return list_separators(marks, from, to, wanted, offsets, ends, spread_avx512);
}

static const tn_csv_scanner scanners[] = {
    {"avx512", index_avx512, list_avx512, drop_quotes_avx512},
    {"avx2", index_avx2, list_avx2, drop_quotes_avx2},
    {"portable", index_portable, list_portable, drop_quotes_anywhere},
};

static size_t first_usable(void) { return tn_has_avx512() ? 0 : tn_has_avx2() ? 1 : 2; }

#elif defined(__aarch64__)

static tn_csv_summary index_neon(tn_text text, tn_csv_dialect dialect, tn_csv_marks *marks) {
    return index_text(text, dialect, marks, tn_match_neon);
}

static const tn_csv_scanner scanners[] = {
    {"neon", index_neon, list_portable, drop_quotes_anywhere},
    {"portable", index_portable, list_portable, drop_quotes_anywhere},
};

static size_t first_usable(void) { return 0; }

#else

static const tn_csv_scanner scanners[] = {
    {"portable", index_portable, list_portable, drop_quotes_anywhere}};

static size_t first_usable(void) { return 0; }

#endif

const tn_csv_scanner *tn_csv_scanner_at(size_t index) {
    index += first_usable();
    return index < TN_COUNT(scanners) ? &scanners[index] : NULL;
}

static TN_ALWAYS_INLINE uint8_t ends_line(const char *at) {
    return (uint8_t)((uint8_t)(at[0] == '\n') |
                     ((uint8_t)(at[0] == '\r') & (uint8_t)(at[1] != '\n')));
}

/* Stretches of a constant length are vectorised. */
size_t tn_csv_count_line_ends(tn_text text) {
    size_t count = 0, i = 0;
    for (; i + 64 < text.size; i += 64) {
        uint8_t some = 0;
        for (size_t k = 0; k < 64; k++) some += ends_line(text.data + i + k);
        count += some;
    }
    for (; i + 1 < text.size; i++) count += ends_line(text.data + i);
    return count + (i < text.size && text.data[i] == '\n');
}
