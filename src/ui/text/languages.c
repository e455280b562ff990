#include "ui/text/languages.h"

#define COMMENT(open, rules)                                                                                           \
    {                                                                                                                  \
        open, NULL, TONE_COMMENT, rules                                                                                \
    }
#define LONG_COMMENT(open, close)                                                                                      \
    {                                                                                                                  \
        open, close, TONE_COMMENT, REGION_LONG                                                                         \
    }
#define STRING(quote, rules)                                                                                           \
    {                                                                                                                  \
        quote, quote, TONE_STRING, rules                                                                               \
    }
#define ESCAPED(quote) STRING(quote, REGION_ESCAPES)
#define LONG_STRING(quote) STRING(quote, REGION_ESCAPES | REGION_LONG)
#define CHARACTER STRING("'", REGION_ESCAPES | REGION_CHARACTER)
#define SLASH_COMMENTS COMMENT("//", 0), LONG_COMMENT("/*", "*/")
#define HASH_COMMENT COMMENT("#", REGION_WORD_START)

static const struct region c_regions[] = {SLASH_COMMENTS, ESCAPED("\""), CHARACTER, {0}};
static const struct region java_regions[] = {SLASH_COMMENTS, LONG_STRING("\"\"\""), ESCAPED("\""), CHARACTER, {0}};
static const struct region script_regions[] = {SLASH_COMMENTS, ESCAPED("\""), ESCAPED("'"), LONG_STRING("`"), {0}};
static const struct region go_regions[] = {SLASH_COMMENTS, ESCAPED("\""), CHARACTER, STRING("`", REGION_LONG), {0}};
static const struct region rust_regions[] = {
    SLASH_COMMENTS,
    {"r#\"", "\"#", TONE_STRING, REGION_LONG},
    {"#[", "]", TONE_TYPE, 0},
    LONG_STRING("\""),
    CHARACTER,
    {0},
};
static const struct region python_regions[] = {
    COMMENT("#", 0), LONG_STRING("\"\"\""), LONG_STRING("'''"), ESCAPED("\""), ESCAPED("'"), {0},
};
static const struct region ruby_regions[] = {
    {"=begin", "=end", TONE_COMMENT, REGION_LONG | REGION_LINE_START}, HASH_COMMENT, ESCAPED("\""), ESCAPED("'"), {0},
};
static const struct region shell_regions[] = {
    HASH_COMMENT, ESCAPED("\""), STRING("'", 0), {"${", "}", TONE_TYPE, 0}, {0},
};
static const struct region make_regions[] = {
    HASH_COMMENT, ESCAPED("\""), {"$(", ")", TONE_TYPE, 0}, {"${", "}", TONE_TYPE, 0}, {0},
};
static const struct region json_regions[] = {SLASH_COMMENTS, ESCAPED("\""), {0}};
static const struct region yaml_regions[] = {HASH_COMMENT, ESCAPED("\""), STRING("'", REGION_WORD_START), {0}};
static const struct region toml_regions[] = {
    COMMENT("#", 0),
    {"[", NULL, TONE_KEYWORD, REGION_LINE_START},
    LONG_STRING("\"\"\""),
    STRING("'''", REGION_LONG),
    ESCAPED("\""),
    STRING("'", 0),
    {0},
};
static const struct region sql_regions[] = {
    COMMENT("--", 0), LONG_COMMENT("/*", "*/"), STRING("'", 0), STRING("\"", 0), {0},
};
static const struct region css_regions[] = {LONG_COMMENT("/*", "*/"), ESCAPED("\""), ESCAPED("'"), {0}};
static const struct region html_regions[] = {LONG_COMMENT("<!--", "-->"), STRING("\"", 0), {0}};
static const struct region diff_regions[] = {
    {"+++ ", NULL, TONE_TITLE, REGION_LINE_START},
    {"--- ", NULL, TONE_TITLE, REGION_LINE_START},
    {"+", NULL, TONE_ADDED, REGION_LINE_START},
    {"-", NULL, TONE_REMOVED, REGION_LINE_START},
    {"@@", NULL, TONE_HUNK, REGION_LINE_START},
    {"", NULL, TONE_PLAIN, REGION_LINE_START},
    {0},
};

#define C_KEYWORDS                                                                                                     \
    "break case const continue default do else enum extern false for goto if inline NULL nullptr restrict return "     \
    "sizeof static static_assert struct switch true typedef union volatile while"
#define C_TYPES                                                                                                        \
    "auto bool char double float int int8_t int16_t int32_t int64_t long short signed size_t ssize_t uint8_t "         \
    "uint16_t uint32_t uint64_t unsigned void"
#define SCRIPT_KEYWORDS                                                                                                \
    "as async await break case catch class const continue default delete do else export extends false finally for "    \
    "from function if import in instanceof let new null of return static super switch this throw true try typeof "     \
    "undefined var void while yield"

enum { CODE = LANGUAGE_CALLS | LANGUAGE_CAPITALS, SETTINGS = LANGUAGE_KEYS | LANGUAGE_DASHES };

const struct language languages[] = {
    {"c h", c_regions, LANGUAGE_CALLS, "#", C_KEYWORDS, C_TYPES},
    {"cpp c++ cc cxx hpp hh hxx", c_regions, CODE, "#",
     C_KEYWORDS
     " catch class co_await co_return concept constexpr decltype delete explicit final friend mutable "
     "namespace new noexcept operator override private protected public requires template this throw try typename "
     "using virtual",
     C_TYPES},
    {"python python3 py pyi", python_regions, CODE, "@",
     "and as assert async await break class continue def del elif else except False finally for from global if import "
     "in is lambda None nonlocal not or pass raise return self True try while with yield",
     "bool bytes dict float int list object set str tuple"},
    {"javascript js jsx mjs cjs", script_regions, CODE, "@", SCRIPT_KEYWORDS, ""},
    {"typescript ts tsx mts cts", script_regions, CODE, "@",
     SCRIPT_KEYWORDS " abstract declare enum implements interface keyof namespace private protected public readonly "
                     "satisfies type",
     "any bigint boolean never number object string symbol unknown"},
    {"rust rs", rust_regions, CODE, "",
     "as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move "
     "mut pub ref return self static struct super trait true type unsafe use where while",
     "bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize"},
    {"go golang", go_regions, LANGUAGE_CALLS, "",
     "break case chan const continue default defer else fallthrough false for func go goto if import interface iota "
     "map nil package range return select struct switch true type var",
     "any bool byte error float32 float64 int int8 int16 int32 int64 rune string uint uint8 uint16 uint32 uint64"},
    {"java", java_regions, CODE, "@",
     "abstract assert break case catch class continue default do else enum extends false final finally for if "
     "implements import instanceof interface new null package private protected public record return sealed static "
     "super switch synchronized this throw throws true try var volatile while",
     "boolean byte char double float int long short void"},
    {"kotlin kt kts", java_regions, CODE, "@",
     "abstract as break by catch class companion const continue data do else enum false finally for fun if import in "
     "init inline interface internal is lateinit null object open override package private protected return sealed "
     "super suspend this throw true try typealias val var when while",
     ""},
    {"csharp cs c#", java_regions, CODE, "#",
     "abstract as async await base break case catch class const continue default do else enum event false finally for "
     "foreach get if in interface internal is lock namespace new null out override private protected public readonly "
     "record ref return sealed set static struct switch this throw true try typeof using var virtual while yield",
     "bool byte char decimal double float int long object short string uint ulong void"},
    {"ruby rb rake gemspec gemfile rakefile", ruby_regions, CODE, "@$",
     "alias and begin break case class def do else elsif end ensure false for if in module next nil not or raise "
     "require rescue return self super then true unless until when while yield",
     ""},
    {"sh shell bash zsh ksh console bashrc zshrc", shell_regions, LANGUAGE_DASHES, "$",
     "break case cd continue do done echo elif else esac eval exec exit export fi for function if in local readonly "
     "return set shift source then trap unset until while",
     ""},
    {"json jsonc jsonl", json_regions, LANGUAGE_KEYS, "", "false null true", ""},
    {"yaml yml", yaml_regions, SETTINGS, "&", "false null true", ""},
    {"toml ini", toml_regions, SETTINGS, "", "false true", ""},
    {"sql", sql_regions, LANGUAGE_CASELESS | LANGUAGE_CALLS, "",
     "add all alter and as asc begin between by case check column commit constraint create default delete desc "
     "distinct drop else end exists false foreign from group having if in index inner insert into is join key left "
     "like limit not null offset on or order outer primary references returning right rollback select set table then "
     "true union unique update values view when where with",
     "bigint blob boolean char date decimal int integer numeric real serial text timestamp uuid varchar"},
    {"css scss less", css_regions, SETTINGS | LANGUAGE_CALLS, "@#", "auto important inherit initial none", ""},
    {"html htm xml svg vue", html_regions, SETTINGS | LANGUAGE_TAGS, "&", "", ""},
    {"cmake cmakelists.txt", shell_regions, LANGUAGE_CASELESS | LANGUAGE_CALLS, "",
     "and else elseif endforeach endfunction endif endmacro endwhile foreach function if macro not or return while",
     "interface off on private public required shared static"},
    {"make makefile gnumakefile mk", make_regions, SETTINGS, "$",
     "define else endef endif export ifdef ifeq ifndef ifneq include override", ""},
    {"diff patch", diff_regions, 0, "", "", ""},
    {0},
};
