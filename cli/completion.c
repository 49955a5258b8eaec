#include "completion.h"

#include "commands.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* What an option's value is completed from, as its name in help tells. */
typedef enum { NOTHING, CHOICE, CHOICES, COLUMNS, FILES, NAMED_FILES, FOLDERS } candidates;

/* Prints a file's column names with tabs between. Only regular files are asked: a pipe would wait.
 */
#define HEADER_OF_FILE "command tenon sql 'table t limit 0' -t \"t=$file\" --format tsv 2>/dev/null"

static candidates candidates_for(const tenon_option *option) {
    const char *value = option->value;
    if (strchr(value, '|')) return CHOICE;
    if (islower((unsigned char)*value)) return CHOICES;
    if (strstr(value, "COLUMN")) return strstr(option->name, "names") ? NOTHING : COLUMNS;
    if (strcmp(value, "PATH") == 0 || strcmp(value, "SCRIPT") == 0) return FILES;
    if (strcmp(value, "NAME=PATH") == 0) return NAMED_FILES;
    return strcmp(value, "DIR") == 0 ? FOLDERS : NOTHING;
}

static void print_choices(const char *value, const char *colon) {
    for (; *value; value++)
        if (*value == ':')
            fputs(colon, stdout);
        else
            putchar(*value == '|' || *value == ',' ? ' ' : *value);
}

static void print_bash_value(const tenon_option *option) {
    static const char *const actions[] = {[NOTHING] = "",
                                          [CHOICE] = "_tenon_list ",
                                          [CHOICES] = "_tenon_list ",
                                          [COLUMNS] = "_tenon_columns",
                                          [FILES] = "_tenon_paths -f",
                                          [NAMED_FILES] = "",
                                          [FOLDERS] = "_tenon_paths -d"};
    candidates kind = candidates_for(option);
    fputs("        ", stdout);
    if (has_letter(option)) printf("-%c | ", *option->name);
    printf("--%s) %s", option->name, actions[kind]);
    if (kind == CHOICE || kind == CHOICES) print_choices(option->value, ":");
    puts(" ;;");
}

static void print_bash(void) {
    const tenon_option *option;
    fputs("# Completions of tenon for bash, from: tenon completion bash\n"
          "\n"
          "# Offers its arguments for what follows the last comma. compgen -W would expand them.\n"
          "_tenon_list() {\n"
          "    local item start=${word%\"${word##*,}\"}\n"
          "    for item; do\n"
          "        printf -v item '%s%q' \"$start\" \"$item\"\n"
          "        [[ $item != \"$word\"* ]] || COMPREPLY+=(\"$item\")\n"
          "    done\n"
          "}\n"
          "\n"
          "_tenon_columns() {\n"
          "    local file names\n"
          "    for file in \"${COMP_WORDS[@]:2}\"; do\n"
          "        file=${file//[\\\\\\\"\\']/} file=${file/#\\~/$HOME}\n"
          "        [[ -f $file ]] || continue\n"
          "        IFS=$'\\t' read -ra names < <(" HEADER_OF_FILE ")\n"
          "        _tenon_list \"${names[@]}\"\n"
          "    done\n"
          "}\n"
          "\n"
          "_tenon_paths() {\n"
          "    compopt -o filenames 2>/dev/null\n"
          "    mapfile -t COMPREPLY < <(compgen \"$1\" -- \"$word\")\n"
          "}\n"
          "\n"
          "_tenon() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} options\n"
          "    COMPREPLY=()\n"
          "    if ((COMP_CWORD == 1)); then\n"
          "        _tenon_list ",
          stdout);
    for (const command *one = commands; one->name; one++) printf("%s ", one->name);
    puts("manual completion --help --version\n"
         "        return\n"
         "    fi\n"
         "    # To bash, = is a word of its own: in --name=value, and in -t NAME=PATH.\n"
         "    if [[ $word == = ]]; then\n"
         "        word=\n"
         "    elif [[ $before == = ]]; then\n"
         "        before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    fi\n"
         "    case ${COMP_WORDS[1]} in");
    for (const command *one = commands; one->name; one++) {
        printf("        %s) options=(--help", one->name);
        for (size_t i = 0; (option = next_option(one->bit, &i));) printf(" --%s", option->name);
        puts(") ;;");
    }
    puts("        completion) _tenon_list bash zsh; return ;;\n"
         "        *) return ;;\n"
         "    esac\n"
         "    case $before in");
    for (size_t i = 0; (option = next_option(ALL_COMMANDS, &i));)
        if (option->value) print_bash_value(option);
    puts("        *) if [[ $word == -* ]]; then _tenon_list \"${options[@]}\"; else _tenon_paths "
         "-f; fi "
         ";;\n"
         "    esac\n"
         "}\n"
         "\n"
         "complete -F _tenon tenon");
}

/* Within single quotes, and the brackets of a specification of _arguments. */
static void print_zsh_text(const char *text) {
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

/* Any option may be repeated, for all that the shell knows. */
static void print_zsh_option(const tenon_option *option, bool by_letter) {
    static const char *const actions[] = {[NOTHING] = " ",
                                          [CHOICE] = "compadd - ",
                                          [CHOICES] = "_sequence compadd - ",
                                          [COLUMNS] = "_tenon_columns",
                                          [FILES] = "_files",
                                          [NAMED_FILES] = "{compset -P 1 \"*=\" && _files}",
                                          [FOLDERS] = "_files -/"};
    if (by_letter)
        printf(" \\\n            '*-%c+[", *option->name);
    else
        printf(" \\\n            '*--%s%s[", option->name, option->value ? "=" : "");
    print_zsh_text(option->help);
    putchar(']');
    if (option->value) {
        candidates kind = candidates_for(option);
        putchar(':');
        print_zsh_text(option->value);
        printf(":%s", actions[kind]);
        if (kind == CHOICE || kind == CHOICES) print_choices(option->value, "\\:");
    }
    putchar('\'');
}

static void print_zsh(void) {
    puts("#compdef tenon\n"
         "# Completions of tenon for zsh, from: tenon completion zsh\n"
         "\n"
         "_tenon_columns() {\n"
         "    local file names=()\n"
         "    for file in ${${(Q)words[2,-1]}/#\\~/$HOME}; do\n"
         "        [[ ! -f $file ]] || names+=(${(ps:\\t:)\"$(" HEADER_OF_FILE ")\"})\n"
         "    done\n"
         "    _sequence compadd - $names\n"
         "}\n"
         "\n"
         "_tenon() {\n"
         "    if ((CURRENT == 2)); then\n"
         "        local -a choices=(");
    for (const command *one = commands; one->name; one++)
        printf("            '%s:%s'\n", one->name, one->brief);
    puts("            'manual:print the source of the manual page'\n"
         "            'completion:print completions for a shell'\n"
         "            '--help:list the options' '--version:print the version')\n"
         "        _describe command choices\n"
         "        return\n"
         "    fi\n"
         "    shift words\n"
         "    ((CURRENT--))\n"
         "    case $words[1] in");
    for (const command *one = commands; one->name; one++) {
        printf("        %s) _arguments -S '--help[list the options]' '*:file:_files'", one->name);
        const tenon_option *option;
        for (size_t i = 0; (option = next_option(one->bit, &i));) {
            if (has_letter(option)) print_zsh_option(option, true);
            print_zsh_option(option, false);
        }
        puts(" ;;");
    }
    puts("        completion) _arguments '1:shell:(bash zsh)' ;;\n"
         "    esac\n"
         "}\n"
         "\n"
         "# The file is either loaded from fpath, as the function, or sourced.\n"
         "if [[ $funcstack[1] == _tenon ]]; then _tenon \"$@\"; else compdef _tenon tenon; fi");
}

bool print_completion(const char *shell) {
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else
        return false;
    return true;
}
