#include "core/decide/policy/shell.h"

#include "core/proto/names.h"

#include <string.h>

enum { MAX_NESTING = 64 };

static const char *const reserved_words[] = {"!",      "{",    "}",    "[[",    "]]",    "case", "coproc",   "do",
                                             "done",   "elif", "else", "esac",  "fi",    "for",  "function", "if",
                                             "select", "then", "time", "until", "while", NULL};

struct scanner {
    struct strings *commands;
    struct view rest;
    struct buf command;
    struct buf word;
    size_t words;
    bool in_word;
    bool quoted;         /* inside double quotes */
    bool skip_word;      /* the next word is the target of a redirection */
    bool command_needed; /* after |, && or || */
    bool understood;
    /* For each open substitution or subshell: what closes it, and whether it began inside double quotes. */
    struct {
        char closer;
        bool quoted;
    } nesting[MAX_NESTING];
    size_t depth;
};

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool shell_skip(struct scanner *scanner, const char *text)
{
    bool found = view_starts(scanner->rest, text);
    if (found)
        scanner->rest = view_from(scanner->rest, strlen(text));
    return found;
}

static void add_text(struct scanner *scanner, struct view text)
{
    buf_append(&scanner->word, text);
    scanner->in_word = true;
}

bool shell_is_prefix(const char *word)
{
    size_t name = strspn(word, SHELL_NAME_BYTES);
    bool assignment = name && (word[name] == '=' || string_starts(word + name, "+="));
    return assignment || name_index(reserved_words, word) >= 0;
}

static void end_word(struct scanner *scanner)
{
    if (!scanner->in_word)
        return;
    const char *word = buf_string(&scanner->word);
    if (scanner->skip_word || (!scanner->words && shell_is_prefix(word))) {
        scanner->understood = false;
    } else {
        /* Once the words are joined, the program 'ls x' could not be told from ls with an argument. */
        if (!scanner->words && (!*word || strpbrk(word, " \t\n")))
            scanner->understood = false;
        buf_format(&scanner->command, "%s%s", scanner->words++ ? " " : "", word);
    }
    buf_truncate(&scanner->word, 0);
    scanner->in_word = scanner->skip_word = false;
}

/* False if there was no command. */
static bool end_command(struct scanner *scanner)
{
    end_word(scanner);
    scanner->skip_word = false;
    if (!scanner->words)
        return false;
    strings_take(scanner->commands, buf_take(&scanner->command));
    scanner->words = 0;
    scanner->command_needed = false;
    return true;
}

/* Parentheses and backquotes are beyond the subset, but the commands within them are still listed, to be denied. */
static void scan_nesting(struct scanner *scanner, char byte)
{
    scanner->understood = false;
    end_command(scanner);
    if (scanner->depth && scanner->nesting[scanner->depth - 1].closer == byte) {
        scanner->quoted = scanner->nesting[--scanner->depth].quoted;
    } else if (byte != ')' && scanner->depth < MAX_NESTING) {
        scanner->nesting[scanner->depth].closer = byte == '(' ? ')' : '`';
        scanner->nesting[scanner->depth++].quoted = scanner->quoted;
        scanner->quoted = false;
    }
}

static void scan_escape(struct scanner *scanner)
{
    if (shell_skip(scanner, "\n"))
        return;
    if (!scanner->rest.len) {
        scanner->understood = false;
    } else if (scanner->quoted && !is_one_of(scanner->rest.data[0], "$`\"\\")) {
        add_text(scanner, VIEW("\\"));
    } else {
        add_text(scanner, view_slice(scanner->rest, 0, 1));
        scanner->rest = view_from(scanner->rest, 1);
    }
}

static void scan_single_quotes(struct scanner *scanner)
{
    size_t end = view_find_byte(scanner->rest, '\'');
    add_text(scanner, view_slice(scanner->rest, 0, end));
    scanner->rest = view_from(scanner->rest, end);
    scanner->understood &= shell_skip(scanner, "'");
}

static void scan_operator(struct scanner *scanner, char byte)
{
    bool joins = byte == '|' || (byte == '&' && shell_skip(scanner, "&"));
    if (byte == '|')
        shell_skip(scanner, "|");
    scanner->understood &= end_command(scanner);
    scanner->command_needed = joins;
}

static void scan_redirection(struct scanner *scanner)
{
    if (strspn(buf_string(&scanner->word), "0123456789") == scanner->word.len) {
        buf_truncate(&scanner->word, 0);
        scanner->in_word = false;
    }
    end_word(scanner);
    if (!shell_skip(scanner, "&"))
        shell_skip(scanner, "|");
    scanner->skip_word = true;
    scanner->understood = false;
}

static void scan_unquoted(struct scanner *scanner, char byte)
{
    if (byte == '\'') {
        scan_single_quotes(scanner);
    } else if (is_one_of(byte, " \t")) {
        end_word(scanner);
    } else if (byte == '\n') {
        end_command(scanner);
    } else if (is_one_of(byte, ";&|")) {
        scan_operator(scanner, byte);
    } else if (is_one_of(byte, "<>")) {
        scan_redirection(scanner);
    } else if (is_one_of(byte, "()")) {
        scan_nesting(scanner, byte);
    } else if (byte == '#' && !scanner->in_word) {
        scanner->rest = view_from(scanner->rest, view_find_byte(scanner->rest, '\n'));
    } else {
        bool home = byte == '~' && (!scanner->word.len || view_ends(buf_view(&scanner->word), "=") ||
                                    view_ends(buf_view(&scanner->word), ":"));
        if (home || is_one_of(byte, "*?[{"))
            scanner->understood = false;
        add_text(scanner, (struct view){&byte, 1});
    }
}

static void scan_next(struct scanner *scanner)
{
    if (shell_skip(scanner, "$(")) {
        scan_nesting(scanner, '(');
        return;
    }
    char byte = scanner->rest.data[0];
    scanner->rest = view_from(scanner->rest, 1);
    if (byte == '$')
        scanner->understood = false;
    if (byte == '\\') {
        scan_escape(scanner);
    } else if (byte == '`') {
        scan_nesting(scanner, byte);
    } else if (byte == '"') {
        scanner->quoted = !scanner->quoted;
        scanner->in_word = true;
    } else if (scanner->quoted) {
        add_text(scanner, (struct view){&byte, 1});
    } else {
        scan_unquoted(scanner, byte);
    }
}

bool shell_split(struct strings *commands, struct view line)
{
    struct scanner scanner = {.commands = commands, .rest = line, .understood = view_find_byte(line, 0) == NOT_FOUND};
    while (scanner.rest.len)
        scan_next(&scanner);
    end_command(&scanner);
    buf_free(&scanner.command);
    buf_free(&scanner.word);
    return scanner.understood && !scanner.quoted && !scanner.command_needed;
}
