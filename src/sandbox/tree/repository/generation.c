#include "sandbox/tree/repository/generation.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#define HEADING "holdfast-git-generation 1\n"
#define ADDED "added"
enum { KEY_LENGTH = 16 };

static void generation_free_entry(struct generation_entry *entry)
{
    site_free(&entry->site);
    free(entry->text);
    free(entry->held);
    free(entry->under_way);
    strings_free(&entry->stays);
    carrier_answer_free(&entry->derived);
}

void generation_free(struct generation *generation)
{
    for (size_t i = 0; i < generation->count; i++)
        generation_free_entry(&generation->entries[i]);
    free(generation->entries);
    free(generation->folder);
    free(generation->store);
    *generation = (struct generation){0};
}

bool generation_begin(struct generation *generation, const char *folder, const char *store, struct error *err)
{
    *generation = (struct generation){.folder = string_copy(folder), .store = string_copy(store)};
    return tree_remove(AT_FDCWD, folder, err) && folder_create(folder, err);
}

static bool generation_read_entry(struct generation_entry *entry, struct view fields, const struct layout *layout)
{
    struct view stamp;
    struct view fresh;
    if (!site_read(&entry->site, &fields, layout) || !field_next(&fields, &stamp) ||
        !view_to_number(stamp, &entry->stamp) || !field_next(&fields, &fresh))
        return false;
    entry->fresh = fresh.len;
    entry->text = field_take(&fields);
    entry->held = field_take(&fields);
    entry->under_way = field_take(&fields);
    for (struct view name; field_next(&fields, &name);)
        strings_take(&entry->stays, view_copy(name));
    return true;
}

bool generation_read(struct generation *generation, const char *folder, const char *store, const struct layout *layout,
                     struct error *err)
{
    AUTO_FREE char *path = path_join(folder, "entries");
    AUTO_BUF struct buf text = {0};
    *generation = (struct generation){.folder = string_copy(folder), .store = string_copy(store)};
    bool sound = file_read(&text, path, MIB(64), NULL) && view_starts(buf_view(&text), HEADING);
    struct view rest = view_from(buf_view(&text), sizeof HEADING - 1);
    for (struct view fields; sound && rest.len;)
        sound = field_next(&rest, &fields) &&
                generation_read_entry(ARRAY_PUSH(generation->entries, generation->count), fields, layout);
    return sound || error_set(err, ERROR_INVALID,
                              "the draft's git state in %s is damaged, or was made by a later version of Holdfast; "
                              "`holdfast drafts drop` removes the draft",
                              folder);
}

bool generation_write(const struct generation *generation, struct error *err)
{
    AUTO_FREE char *path = path_join(generation->folder, "entries");
    AUTO_BUF struct buf text = {0};
    buf_append_string(&text, HEADING);
    for (const struct generation_entry *entry = generation->entries;
         entry != END_OF(generation->entries, generation->count); entry++) {
        AUTO_BUF struct buf fields = {0};
        AUTO_FREE char *stamp = string_format("%" PRIu64, entry->stamp);
        const char *const values[] = {stamp, entry->fresh ? "1" : "", entry->text, entry->held, entry->under_way};
        site_write(&fields, &entry->site);
        for (size_t i = 0; i < COUNT_OF(values); i++)
            field_add(&fields, view_of(values[i]));
        for (size_t i = 0; i < entry->stays.count; i++)
            field_add(&fields, view_of(entry->stays.items[i]));
        field_add(&text, buf_view(&fields));
    }
    return copy_write(path, buf_view(&text), err);
}

struct generation_entry *generation_find(const struct generation *generation, const struct site *site)
{
    for (size_t i = 0; i < generation->count; i++)
        if (string_equal(generation->entries[i].site.name, site->name))
            return &generation->entries[i];
    return NULL;
}

struct generation_entry *generation_add(struct generation *generation, const struct site *site)
{
    struct generation_entry *entry = ARRAY_PUSH(generation->entries, generation->count);
    *entry = (struct generation_entry){
        .site = site_copy(site), .text = string_copy(""), .held = string_copy(""), .under_way = string_copy("")};
    return entry;
}

char *generation_path(const struct generation *generation, const struct site *site, const char *part)
{
    return string_format("%s/%.*s/%s", generation->folder, KEY_LENGTH, digest_of(view_of(site->name)).hex, part);
}

char *generation_store_path(const struct generation *generation, const struct site *site)
{
    return string_format("%s/%.*s", generation->store, KEY_LENGTH, digest_of(view_of(site->name)).hex);
}

static void generation_read_added(struct buf *fields, const struct generation *generation, const struct site *site)
{
    AUTO_FREE char *path = generation_path(generation, site, ADDED);
    (void)!file_read(fields, path, MIB(512), NULL);
}

bool generation_write_added(const struct generation *generation, const struct site *site, struct view fields,
                            struct error *err)
{
    AUTO_FREE char *path = generation_path(generation, site, ADDED);
    return tree_remove(AT_FDCWD, path, err) && (!fields.len || copy_write(path, fields, err));
}

void generation_list_added(struct strings *names, const struct generation *generation)
{
    for (size_t i = 0; i < generation->count; i++) {
        const struct site *site = &generation->entries[i].site;
        AUTO_BUF struct buf fields = {0};
        generation_read_added(&fields, generation, site);
        for (struct view rest = buf_view(&fields), field; field_next(&rest, &field);) {
            AUTO_FREE char *path = view_copy(field);
            strings_take(names, path_join(site->work_tree, path));
        }
    }
}

bool generation_adopt(struct generation *generation, const struct generation *from,
                      const struct generation_entry *entry, struct error *err)
{
    static const char *const parts[] = {GENERATION_BASE, GENERATION_DRAFT, GENERATION_INCOMING};
    struct generation_entry *adopted = generation_add(generation, &entry->site);
    adopted->stamp = entry->stamp;
    adopted->fresh = entry->fresh;
    string_replace(&adopted->text, entry->text);
    string_replace(&adopted->held, entry->held);
    string_replace(&adopted->under_way, entry->under_way);
    strings_extend(&adopted->stays, &entry->stays);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        AUTO_FREE char *source = generation_path(from, &entry->site, parts[i]);
        AUTO_FREE char *target = generation_path(generation, &entry->site, parts[i]);
        enum copy_form form = string_equal(parts[i], GENERATION_INCOMING) ? COPY_OF_STORE : COPY_TRUSTED;
        if (!copy_again(target, form, source, form, &entry->site, err))
            return false;
    }
    AUTO_BUF struct buf added = {0};
    generation_read_added(&added, from, &entry->site);
    return generation_write_added(generation, &entry->site, buf_view(&added), err);
}

void generation_remove(struct generation *generation, struct generation_entry *entry)
{
    AUTO_FREE char *folder = generation_path(generation, &entry->site, "");
    folder[view_of(folder).len - 1] = '\0';
    (void)!tree_remove(AT_FDCWD, folder, NULL);
    generation_free_entry(entry);
    for (generation->count--; entry != END_OF(generation->entries, generation->count); entry++)
        entry[0] = entry[1];
}

bool generation_holds(const struct generation *generation)
{
    for (size_t i = 0; i < generation->count; i++)
        if (*generation->entries[i].text || *generation->entries[i].held)
            return true;
    return false;
}

void generation_label(struct buf *out, const struct site *site, struct view text)
{
    for (struct view line; view_split(&text, '\n', &line);) {
        if (*site->work_tree && !view_starts(line, " "))
            buf_append_string(out, "in ");
        for (const char *at = view_starts(line, " ") ? "" : site->work_tree; *at; at++)
            buf_format(out, "%c%s", (unsigned char)*at < ' ' ? '?' : *at, at[1] ? "" : ", ");
        buf_format(out, "%.*s\n", VIEW_ARGS(line));
    }
}

void generation_describe(struct buf *text, const struct generation *generation)
{
    for (const struct generation_entry *entry = generation->entries;
         entry != END_OF(generation->entries, generation->count); entry++) {
        AUTO_FREE char *held = string_format("cannot land yet: %s", entry->held);
        generation_label(text, &entry->site, view_of(entry->text));
        generation_label(text, &entry->site, view_of(*entry->held ? held : ""));
    }
}
