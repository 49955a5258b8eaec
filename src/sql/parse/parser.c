/* parser.c: libpg_query, given a copy of the statement in which stand-ins have taken the place of
 * what it would reject or cut short: paths as tables, and long names. A stand-in is padded to the
 * size of what it replaces, so locations hold for the user's text.
 * pg_query_exit is never called, as the library cannot parse after it. What the library keeps is
 * small, and is freed when its thread ends. */
#include "sql/parse/parser.h"
#include "base/utf8.h"

#include "base/text.h"
#include "sql/parse/tokens.h"

#include <ctype.h>
#include <malloc.h>
#include <pg_query.h>
#include <stdlib.h>
#include <sys/mman.h>

#define LONGEST_PARSED_NAME 63
/* A long name's stand-in is "#" and a location. No name that is left alone can look like one: with
 * its quotes, it would be a long name itself. */
#define STAND_IN_SIZE (LONGEST_PARSED_NAME - 1)
#define FILE_STAND_IN "\"?\""
#define LEAST_ROOM TN_MIB
#define ROOM_PER_BYTE 256
#define WORTH_TRIMMING (16 * TN_KIB)

typedef struct {
    int start, end;
    const char *value;
} replaced_token;

struct tn_parse_state {
    tn_arena arena; /* holds this too */
    char *source;   /* what libpg_query is given */
    tn_tokens tokens;
    replaced_token *replaced; /* by rising location */
    size_t replaced_count;
};

static int compare_location(const void *location, const void *token) {
    return *(const int *)location - ((const replaced_token *)token)->start;
}

static const replaced_token *replaced_at(const struct tn_parse_state *state, int location) {
    if (!state->replaced_count) return NULL;
    return bsearch(&location, state->replaced, state->replaced_count, sizeof *state->replaced,
                   compare_location);
}

static tn_text text_between(const tn_statement *statement, int start, int end) {
    return (tn_text){statement->text.data + start, (size_t)(end - start)};
}

/* PostgreSQL counts characters from 1, by their first bytes alone. */
static int location_of_character(const char *source, int position) {
    size_t size = strlen(source), at = 0;
    for (; position > 1 && at < size; position--) {
        unsigned char first = (unsigned char)source[at];
        at += first < 0xc0 || first >= 0xf8 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    }
    return position > 0 ? (int)tn_min(at, size) : -1;
}

static tn_status fail_syntax(tn_context *ctx, tn_statement *statement, const PgQueryError *error) {
    int location = location_of_character(statement->state->source, error->cursorpos);
    const replaced_token *token = replaced_at(statement->state, location);
    const char *near = strstr(error->message, " at or near \"");
    if (near) {
        tn_text quoted = tn_text_of(strchr(near, '"') + 1);
        quoted.size -= quoted.size > 0;
        if (token) quoted = text_between(statement, token->start, token->end);
        (void)tn_fail_misuse(ctx, "%.*s at or near \"%s\"", (int)(near - error->message),
                             error->message, tn_excerpt(quoted).text);
    } else {
        (void)tn_fail_misuse(ctx, "%s", error->message);
    }
    return tn_statement_blame(statement, location);
}

typedef struct {
    tn_context *ctx;
    tn_arena *arena;
} unpacking;

static void *allocate_unpacked(void *argument, size_t size) {
    unpacking *into = argument;
    char *bytes = tn_arena_bytes(into->ctx, into->arena, size + sizeof(void *) - 1);
    return bytes ? bytes + -(uintptr_t)bytes % sizeof(void *) : NULL;
}

static void keep_unpacked(void *argument, void *pointer) { (void)argument, (void)pointer; }

static void *unpack(tn_context *ctx, tn_arena *arena, const ProtobufCMessageDescriptor *type,
                    PgQueryProtobuf packed) {
    ProtobufCAllocator allocator = {allocate_unpacked, keep_unpacked, &(unpacking){ctx, arena}};
    void *message =
        protobuf_c_message_unpack(type, &allocator, packed.len, (const uint8_t *)packed.data);
    if (!message) (void)tn_fail(ctx, "cannot read the parser's result");
    return message;
}

static bool is_name_after(int previous, int kind) {
    bool starts_query = kind == TN_TOKEN(SELECT) || kind == TN_TOKEN(VALUES) ||
                        kind == TN_TOKEN(WITH) || kind == TN_TOKEN(TABLE);
    return previous == '.' || (previous == TN_TOKEN(AS) && !starts_query);
}

static tn_status keep_tokens(tn_context *ctx, struct tn_parse_state *state,
                             const PgQuery__ScanResult *scanned) {
    tn_tokens *tokens = &state->tokens;
    tokens->items = TN_NEW(ctx, &state->arena, tn_token, scanned->n_tokens);
    if (!tokens->items) return TN_FAILED;
    int previous = 0;
    for (size_t i = 0; i < scanned->n_tokens; i++) {
        const PgQuery__ScanToken *token = scanned->tokens[i];
        int kind = token->token;
        if (kind == TN_TOKEN(SQL_COMMENT) || kind == TN_TOKEN(C_COMMENT)) continue;
        if (token->keyword_kind && is_name_after(previous, kind)) kind = TN_TOKEN(IDENT);
        tokens->items[tokens->count++] = (tn_token){kind, token->start, token->end, false};
        previous = kind;
    }
    return TN_OK;
}

static tn_status scan(tn_context *ctx, tn_statement *statement) {
    PgQueryScanResult result = pg_query_scan(statement->state->source);
    tn_arena scratch = {0};
    tn_status status;
    if (result.error) {
        status = fail_syntax(ctx, statement, result.error);
    } else {
        const PgQuery__ScanResult *scanned =
            unpack(ctx, &scratch, &pg_query__scan_result__descriptor, result.pbuf);
        status = scanned ? keep_tokens(ctx, statement->state, scanned) : TN_FAILED;
    }
    tn_arena_free(ctx, &scratch);
    pg_query_free_scan_result(result);
    return status;
}

static const PgQuery__ParseResult *parse(tn_context *ctx, tn_statement *statement,
                                         const char *source) {
    PgQueryProtobufParseResult result = pg_query_parse_protobuf(source);
    const PgQuery__ParseResult *parsed = NULL;
    if (result.error)
        fail_syntax(ctx, statement, result.error);
    else
        parsed = unpack(ctx, &statement->state->arena, &pg_query__parse_result__descriptor,
                        result.parse_tree);
    pg_query_free_protobuf_parse_result(result);
    return parsed;
}

/* Strings have several forms of quoting, so the parser is asked. */
static const char *string_value(tn_context *ctx, tn_statement *statement, tn_text token) {
    const char *query =
        tn_arena_printf(ctx, &statement->state->arena, "SELECT %.*s", (int)token.size, token.data);
    const PgQuery__ParseResult *parsed = query ? parse(ctx, statement, query) : NULL;
    if (!parsed) return NULL;
    return parsed->stmts[0]
        ->stmt->select_stmt->target_list[0]
        ->res_target->val->a_const->sval->sval;
}

void tn_fold_name(char *name) {
    bool quoted = false;
    for (const char *from = name; *from; from++) {
        if (*from == '"' && !(quoted && from[1] == '"')) {
            quoted = !quoted;
            continue;
        }
        from += *from == '"';
        *name++ = (char)(quoted ? *from : tn_lower(*from));
    }
    *name = '\0';
}

static const char *name_value(tn_context *ctx, tn_statement *statement, tn_text token) {
    char *name = tn_arena_string(ctx, &statement->state->arena, token);
    if (name) tn_fold_name(name);
    return name;
}

static bool needs_stand_in(const tn_token *token) {
    size_t size = (size_t)(token->end - token->start);
    if (token->is_file) return size >= strlen(FILE_STAND_IN);
    return (token->kind == TN_TOKEN(IDENT) || token->kind == TN_TOKEN(UIDENT)) &&
           size > LONGEST_PARSED_NAME;
}

static tn_status replace_token(tn_context *ctx, tn_statement *statement, const tn_token *token) {
    struct tn_parse_state *state = statement->state;
    if (token->kind == TN_TOKEN(UIDENT)) {
        (void)tn_fail_misuse(ctx, "a long name with Unicode escapes is not supported");
        return tn_statement_blame(statement, token->start);
    }
    tn_text text = text_between(statement, token->start, token->end);
    const char *value = (token->is_file ? string_value : name_value)(ctx, statement, text);
    if (!value) return TN_FAILED;
    state->replaced[state->replaced_count++] = (replaced_token){token->start, token->end, value};

    char stand_in[LONGEST_PARSED_NAME + 2] = FILE_STAND_IN;
    if (!token->is_file)
        snprintf(stand_in, sizeof stand_in, "\"#%0*d\"", STAND_IN_SIZE - 1, token->start);
    memset(state->source + token->start, ' ', text.size);
    memcpy(state->source + token->start, stand_in, strnlen(stand_in, text.size));
    return TN_OK;
}

static tn_status replace_tokens(tn_context *ctx, tn_statement *statement) {
    struct tn_parse_state *state = statement->state;
    tn_tokens_mark_files(state->tokens);
    size_t count = 0;
    for (size_t i = 0; i < state->tokens.count; i++)
        count += needs_stand_in(&state->tokens.items[i]);
    state->replaced = TN_NEW(ctx, &state->arena, replaced_token, count);
    if (!state->replaced) return TN_FAILED;
    for (size_t i = 0; i < state->tokens.count; i++)
        if (needs_stand_in(&state->tokens.items[i]))
            TN_TRY(replace_token(ctx, statement, &state->tokens.items[i]));
    return TN_OK;
}

static tn_status check_text(tn_context *ctx, tn_statement *statement) {
    tn_text text = statement->text;
    size_t longest = tn_longest_statement(&ctx->limits);
    if (text.size > longest)
        return tn_fail_misuse(ctx,
                              "the statement is too long: the limit is %zu bytes (1/256 of "
                              "--memory, and at most 16M)",
                              longest);
    const char *zero = memchr(text.data, 0, text.size);
    if (!zero) return TN_OK;
    (void)tn_fail_misuse(ctx, "the statement has a NUL byte");
    return tn_statement_blame(statement, (int)(zero - text.data));
}

/* libpg_query ends the process if the system refuses it memory. */
static tn_status check_room(tn_context *ctx, size_t text_size) {
    const size_t size = LEAST_ROOM + text_size * ROOM_PER_BYTE;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return tn_fail(ctx, "the system has no memory for parsing SQL");
    munmap(room, size);
    return TN_OK;
}

static tn_status make_tree(tn_context *ctx, tn_statement *statement) {
    TN_TRY(check_room(ctx, statement->text.size));
    TN_TRY(scan(ctx, statement));
    const tn_token *too_deep = tn_tokens_too_deep(statement->state->tokens);
    if (too_deep) {
        (void)tn_fail_misuse(ctx, "the statement is nested too deeply: the limit is %d levels",
                             TN_MAX_DEPTH);
        return tn_statement_blame(statement, too_deep->start);
    }
    TN_TRY(replace_tokens(ctx, statement));
    const PgQuery__ParseResult *parsed = parse(ctx, statement, statement->state->source);
    if (!parsed) return TN_FAILED;
    if (parsed->n_stmts > 1) {
        (void)tn_fail_misuse(ctx, "only one statement may be given here");
        return tn_statement_blame(statement, parsed->stmts[1]->stmt_location - 1);
    }
    if (parsed->n_stmts) statement->tree = parsed->stmts[0]->stmt;
    return TN_OK;
}

tn_status tn_statement_parse(tn_context *ctx, tn_text text, tn_statement *statement) {
    *statement = (tn_statement){.text = text, .error_at = SIZE_MAX};
    if (!text.size) return TN_OK;
    TN_TRY(check_text(ctx, statement));
    tn_arena arena = {0};
    struct tn_parse_state *state = statement->state = TN_NEW(ctx, &arena, struct tn_parse_state, 1);
    if (!state) return TN_FAILED;
    state->arena = arena;
    state->source = tn_arena_string(ctx, &state->arena, text);
    if (!state->source) return TN_FAILED;
    tn_status status = make_tree(ctx, statement);
    /* What the library has freed would otherwise stay resident while the statement runs. */
    if (text.size > WORTH_TRIMMING) malloc_trim(0);
    return status;
}

void tn_statement_free(tn_context *ctx, tn_statement *statement) {
    if (statement->state) tn_arena_free(ctx, &statement->state->arena);
    statement->state = NULL;
    statement->tree = NULL;
}

tn_status tn_statement_blame(tn_statement *statement, int location) {
    if (statement->error_at == SIZE_MAX && location >= 0) statement->error_at = (size_t)location;
    return TN_FAILED;
}

const char *tn_statement_name(const tn_statement *statement, const char *identifier) {
    if (identifier[0] != '#' || strlen(identifier) != STAND_IN_SIZE) return identifier;
    const replaced_token *name =
        replaced_at(statement->state, (int)strtol(identifier + 1, NULL, 10));
    return name ? name->value : identifier;
}

const char *tn_statement_file(const tn_statement *statement, const PgQuery__RangeVar *table) {
    const replaced_token *token = replaced_at(statement->state, table->location);
    return token && table->relname[0] == FILE_STAND_IN[1] ? token->value : NULL;
}

int tn_statement_find(const tn_statement *statement, int token, int location) {
    tn_tokens tokens = statement->state->tokens;
    for (size_t i = 0; i < tokens.count; i++)
        if (tokens.items[i].kind == token && tokens.items[i].start >= location)
            return tokens.items[i].start;
    return -1;
}
