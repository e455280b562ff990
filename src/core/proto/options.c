#include "core/proto/options.h"

#include <stddef.h>
#include <stdlib.h>

#define MEMBER(name, form)                                                                                             \
    {                                                                                                                  \
#name, OPTION_##form, offsetof(struct options, name)                                                           \
    }

const struct option_member option_members[] = {
    MEMBER(name, TEXT),
    MEMBER(operands, LIST),
    MEMBER(folder, TEXT),
    MEMBER(provider, TEXT),
    MEMBER(model, TEXT),
    MEMBER(base_url, TEXT),
    MEMBER(api, TEXT),
    MEMBER(effort, TEXT),
    MEMBER(mode, TEXT),
    MEMBER(theme, TEXT),
    MEMBER(plain, FLAG),
    MEMBER(policies, LIST),
    MEMBER(hosts, LIST),
    MEMBER(published, LIST),
    MEMBER(only, LIST),
    MEMBER(with, LIST),
    MEMBER(yes, FLAG),
    MEMBER(attended, FLAG),
    MEMBER(json, FLAG),
    MEMBER(approve, FLAG),
    MEMBER(wait_for_approver, FLAG),
    MEMBER(refusal, TEXT),
    MEMBER(refusal_kind, NUMBER),
    MEMBER(resume, TEXT),
    MEMBER(timeout_s, NUMBER),
    MEMBER(max_turns, NUMBER),
    MEMBER(probe_port, NUMBER),
    {0},
};

static bool options_read_pair(struct options *options, const char *name, const char *text)
{
    const struct option_member *member = option_members;
    while (!string_equal(member->name, name))
        if (!(++member)->name)
            return false;
    void *value = (char *)options + member->offset;
    if (member->form == OPTION_LIST)
        strings_add(value, text);
    else if (member->form == OPTION_TEXT)
        *(const char **)value = text;
    else if (member->form == OPTION_FLAG)
        *(bool *)value = true;
    else
        *(int64_t *)value = strtoll(text, NULL, 10);
    return true;
}

bool options_read(struct options *options, char *const *words)
{
    uint64_t command = 0;
    if (!view_to_number(view_of(*words), &command) || command > COMMAND_VERSION)
        return false;
    options->command = (enum command)command;
    for (words++; *words; words += 2)
        if (!words[1] || !options_read_pair(options, words[0], words[1]))
            return false;
    return true;
}

void options_free(struct options *options)
{
    struct strings *lists[] = {&options->operands,
                               &options->policies,
                               &options->required,
                               &options->hosts,
                               &options->runs,
                               &options->published,
                               &options->server_variables,
                               &options->server_headers,
                               &options->server_tools,
                               &options->only,
                               &options->with};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strings_free(lists[i]);
}
