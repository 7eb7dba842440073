/* check.c: gathers the loader's errors and the plan's notices as findings. */
#include "plan/check.h"

#include "plan/explain.h"
#include "value/map.h"

/* Gives what follows "file:line:column: ", or all of `message` if it does not start so. */
static text take_place(arena *mem, text message, finding *found)
{
    for (size_t at = 0; at < message.len; at++) {
        if (message.ptr[at] != ':')
            continue;
        text rest = text_slice(message, at + 1, message.len);
        int64_t line = 0;
        int64_t column = 0;
        if (!text_to_int(text_cut(&rest, ':'), &line) ||
            !text_to_int(text_cut(&rest, ':'), &column))
            continue;
        found->file = text_string(mem, text_slice(message, 0, at));
        found->line = (uint32_t)line;
        found->column = (uint32_t)column;
        return text_trim(rest);
    }
    return message;
}

void findings_add(findings *all, severity level, const char *file, const error *cause)
{
    text rest = text_of(cause->message);
    finding found = {.severity = level, .file = file};
    found.message = text_string(all->mem, take_place(all->mem, text_cut(&rest, '\n'), &found));
    found.excerpt = text_string(all->mem, rest);
    for (size_t i = 0; i < all->count; i++) {
        const finding *other = &all->items[i];
        if (other->line == found.line && other->column == found.column &&
            strcmp(other->file, found.file) == 0 && strcmp(other->message, found.message) == 0)
            return;
    }
    arena_push(all->mem, all->items, all->count, found);
    all->error_count += level == SEVERITY_ERROR;
}

void check_connections(const workspace *space, findings *all)
{
    error cause;
    for (size_t i = 0; i < workspace_connection_count(space); i++)
        if (workspace_check_connection(workspace_connection_at(space, i), &cause) != STATUS_OK)
            findings_add(all, SEVERITY_ERROR, "galley.yaml", &cause);
}

static void add_notices(arena *mem, const workspace *space, const recipe *loaded, findings *all)
{
    explanation told = explain_recipe(mem, space, loaded);
    for (size_t i = 0; i < told.count; i++) {
        const step_account *account = &told.steps[i];
        if (account->obstacle != OBSTACLE_ON_ERROR_STOP)
            continue;
        error notice;
        error_format(&notice, STATUS_INVALID, "`%s` sends its records singly. %s %s",
                     account->step->name, account->why, account->change);
        yaml_locate(&notice, account->step->place);
        findings_add(all, SEVERITY_NOTICE, loaded->path, &notice);
    }
}

void check_recipe(workspace *space, const char *name, findings *all)
{
    arena mem = {0};
    recipe *loaded = NULL;
    error cause;
    if (recipe_load(&mem, space, name, VALUE_NIL, &loaded, &cause) == STATUS_OK)
        add_notices(&mem, space, loaded, all);
    else
        findings_add(all, SEVERITY_ERROR, name, &cause);
    arena_free(&mem);
}

value finding_describe(arena *mem, const finding *found)
{
    return MAP_OF(
        mem, {"severity", value_string(found->severity == SEVERITY_ERROR ? "error" : "notice")},
        {"file", value_string(found->file)},
        {"line", found->line ? value_int(mem, found->line) : VALUE_NIL},
        {"column", found->line ? value_int(mem, found->column) : VALUE_NIL},
        {"message", value_string(found->message)}, {"excerpt", value_string(found->excerpt)});
}
