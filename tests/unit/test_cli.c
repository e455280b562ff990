#include "core/os/file.h"
#include "support/check.h"
#include "ui/cli/cli.h"
#include "ui/cli/help.h"

struct parsed {
    struct strings words;
    struct options options;
    struct error err;
    bool ok;
};

static void parsed_free(struct parsed *parsed)
{
    strings_free(&parsed->words);
    strings_free(&parsed->options.operands);
    strings_free(&parsed->options.policies);
    strings_free(&parsed->options.hosts);
}

#define AUTO_PARSED CLEANUP(parsed_free)

static struct parsed parse(const char *line)
{
    struct parsed parsed = {0};
    strings_add(&parsed.words, "holdfast");
    for (struct view rest = view_of(line), word; view_split(&rest, ' ', &word);)
        strings_take(&parsed.words, view_copy(word));
    parsed.ok = cli_parse(&parsed.options, (int)parsed.words.count, parsed.words.items, &parsed.err);
    return parsed;
}

static void commands_and_operands_are_told_apart(void **state)
{
    static const struct {
        const char *line;
        enum command command;
        const char *name;
        const char *operands;
    } cases[] = {
        {"", COMMAND_INTERACTIVE, "", ""},
        {"fix the --mode ask bug", COMMAND_INTERACTIVE, "", "fix,the,bug"},
        {"help me fix it", COMMAND_INTERACTIVE, "", "help,me,fix,it"},
        {"-- run away", COMMAND_INTERACTIVE, "", "run,away"},
        {"-C run run -", COMMAND_RUN, "run", "-"},
        {"run -- --help", COMMAND_RUN, "run", "--help"},
        {"exec ls --help -- x", COMMAND_EXEC, "exec", "ls,--help,--,x"},
        {"report verify a", COMMAND_REPORT_VERIFY, "report verify", "a"},
        {"run -h", COMMAND_HELP, "run", ""},
        {"help exec", COMMAND_HELP, "exec", ""},
        {"--version", COMMAND_VERSION, "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_PARSED struct parsed parsed = parse(cases[i].line);
        AUTO_BUF struct buf operands = {0};
        assert_ok(parsed.ok, &parsed.err);
        assert_int_equal(parsed.options.command, cases[i].command);
        assert_string_equal(parsed.options.name, cases[i].name);
        strings_join(&operands, &parsed.options.operands, ",");
        assert_string_equal(buf_string(&operands), cases[i].operands);
    }
}

static void each_flag_reaches_its_field(void **state)
{
    AUTO_PARSED struct parsed parsed = parse("run -C d --provider p --model=m=1 --base-url u --api chat --mode auto "
                                             "--policy a go --policy=b --output json --timeout 7 --max-turns 3");
    const struct options *options = &parsed.options;
    assert_ok(parsed.ok, &parsed.err);
    AUTO_FREE char *texts = string_format("%s %s %s %s %s %s", options->folder, options->provider, options->model,
                                          options->base_url, options->api, options->mode);
    assert_string_equal(texts, "d p m=1 u chat auto");
    assert_true(strings_contain(&options->policies, "a") && strings_contain(&options->policies, "b"));
    assert_int_equal(options->output, OUTPUT_JSON);
    assert_int_equal(options->timeout_s, 7);
    assert_int_equal(options->max_turns, 3);
}

static void a_mistake_is_named_with_its_remedy(void **state)
{
    static const char *const cases[][2] = {
        {"rnu go", "did you mean holdfast run?"},
        {"evidence", "holdfast evidence export"},
        {"run --modle m go", "did you mean --model?"},
        {"run -model m go", "did you mean --model?"},
        {"run --out json go", "did you mean --output?"},
        {"run -x go", "unknown flag -x; holdfast --help"},
        {"run --mode atuo go", "plan|ask|review|draft|auto, not \"atuo\"; did you mean auto?"},
        {"run go --model", "--model needs a value"},
        {"run --policy --mode auto go", "--policy needs a value"},
        {"run --policy= go", "--policy needs a value"},
        {"run --timeout 0 go", "whole number"},
        {"run --timeout 99999999999999999999 go", "whole number"},
        {"--help=x", "takes no value"},
        {"--max-turns 2", "it is for holdfast run"},
        {"run", "holdfast run PROMPT"},
        {"exec --", "holdfast exec -- COMMAND"},
        {"demo x", "takes no operand"},
        {"exec rm caf\xe9", "not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_PARSED struct parsed parsed = parse(cases[i][0]);
        assert_false(parsed.ok);
        assert_int_equal(parsed.err.kind, ERROR_USAGE);
        assert_contains(parsed.err.message, cases[i][1]);
    }
}

static void help_fits_eighty_columns(void **state)
{
    for (const struct command_descriptor *command = cli_commands; command->name; command++) {
        AUTO_BUF struct buf help = {0};
        help_write(&help, command);
        assert_contains(buf_string(&help), command->summary);
        for (struct view rest = buf_view(&help), line; view_split(&rest, '\n', &line);)
            assert_in_range(line.len, 0, 80);
    }
}

static void the_manual_has_every_command_and_flag(void **state)
{
    AUTO_BUF struct buf manual = {0};
    struct error err;
    assert_ok(file_read(&manual, SOURCE_FOLDER "/docs/commands.md", MIB(1), &err), &err);
    for (const struct command_descriptor *command = cli_commands; command->name; command++) {
        AUTO_FREE char *usage = string_format("`holdfast %s", command->name);
        assert_contains(buf_string(&manual), usage);
    }
    for (const struct flag_descriptor *flag = cli_flags; flag->name; flag++) {
        AUTO_FREE char *row = string_format("| `%s", flag->name);
        assert_contains(buf_string(&manual), row);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_and_operands_are_told_apart),  cmocka_unit_test(each_flag_reaches_its_field),
        cmocka_unit_test(a_mistake_is_named_with_its_remedy),    cmocka_unit_test(help_fits_eighty_columns),
        cmocka_unit_test(the_manual_has_every_command_and_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
