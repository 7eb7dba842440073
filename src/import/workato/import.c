/* import.c: translates each recipe, writes the files, and checks them as `galley check` would. */
#include "import/workato/import.h"

#include "base/limits.h"
#include "format/yaml_write.h"
#include "import/workato/translation.h"
#include "os/file.h"
#include "plan/check.h"

typedef struct written_recipe {
    const char *file;
    size_t step_count, translated_count;
} written_recipe;

static status write_yaml(const char *path, value document, error *err)
{
    buf written = buf_make(LIMIT_DOCUMENT_BYTES);
    yaml_write(&written, document);
    status stored = buf_failed(&written)
                        ? error_set(err, STATUS_TOO_LARGE, "%s would be too large", path)
                        : file_replace(path, buf_text(&written), err);
    buf_free(&written);
    return stored;
}

static value config_of(arena *mem, value needed, value properties)
{
    value salesforce = MAP_OF(mem, {"connector", value_string("salesforce")},
                              {"url", value_string("=env(\"SF_URL\")")},
                              {"client_id", value_string("=env(\"SF_CLIENT_ID\")")},
                              {"client_secret", value_string("=secret(\"sf_client_secret\")")});
    value callers = MAP_OF(mem, {"connector", value_string("webhook")},
                           {"token", value_string("=secret(\"callers_token\")")});
    value connections =
        MAP_OF(mem, {"salesforce", map_find(needed, TEXT("salesforce")) ? salesforce : ABSENT},
               {"callers", map_find(needed, TEXT("callers")) ? callers : ABSENT});
    return MAP_OF(
        mem,
        {YAML_COMMENT_KEY,
         value_string("An export holds no credentials and no values of properties: fill them in.")},
        {"connections", connections}, {"properties", properties});
}

static status write_workspace(arena *mem, const package *all, const char *folder,
                              written_recipe *outcomes, error *err)
{
    const char *config = path_join(mem, folder, "galley.yaml");
    if (path_exists(config) || path_exists(path_join(mem, folder, "recipes")))
        return error_set(
            err, STATUS_CONFLICT,
            "%s is a workspace already; give --out a new folder, and move the recipes over",
            folder);
    map_builder connections = {.mem = mem};
    map_builder properties = {.mem = mem};
    for (size_t i = 0; i < all->count; i++) {
        const exported_recipe *each = &all->recipes[i];
        if (each->problem)
            continue;
        translation t = {.mem = mem,
                         .package = all,
                         .recipe = each,
                         .connections = &connections,
                         .properties = &properties};
        value recipe = recipe_translate(&t);
        outcomes[i] =
            (written_recipe){string_format(mem, "recipes/%s/%s.yaml", each->project, each->name),
                             t.step_count, t.translated_count};
        TRY(write_yaml(path_join(mem, folder, outcomes[i].file), recipe, err));
    }
    return write_yaml(config, config_of(mem, map_finish(&connections), map_finish(&properties)),
                      err);
}

/* The first error in the recipe or in one that it calls, or NULL. */
static const char *first_error(arena *mem, workspace *space, const char *file)
{
    findings found = {.mem = mem};
    check_recipe(space, path_join(mem, space->folder, file), &found);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].severity == SEVERITY_ERROR)
            return string_format(mem, "%s:%u: %s", found.items[i].file, found.items[i].line,
                                 found.items[i].message);
    return NULL;
}

status workato_import(arena *mem, const char *path, const char *folder, value *out, error *err)
{
    package all;
    TRY(package_read(mem, path, &all, err));
    written_recipe *outcomes = arena_array(mem, written_recipe, all.count);
    TRY(write_workspace(mem, &all, folder, outcomes, err));
    workspace *space = NULL;
    TRY(workspace_open(folder, NULL, NULL, &space, err));

    value *details = arena_array(mem, value, all.count);
    int64_t complete = 0;
    int64_t refused = 0;
    int64_t steps = 0;
    int64_t translated = 0;
    for (size_t i = 0; i < all.count; i++) {
        const char *problem =
            outcomes[i].file ? first_error(mem, space, outcomes[i].file) : all.recipes[i].problem;
        complete += !problem;
        refused += !outcomes[i].file;
        steps += (int64_t)outcomes[i].step_count;
        translated += (int64_t)outcomes[i].translated_count;
        details[i] = MAP_OF(mem, {"source", value_string(all.recipes[i].path)},
                            {"file", value_string(outcomes[i].file)},
                            {"complete", value_bool(!problem)}, {"problem", value_string(problem)});
    }
    workspace_close(space);
    *out =
        MAP_OF(mem, {"recipes", value_int(mem, (int64_t)all.count)},
               {"complete", value_int(mem, complete)}, {"steps", value_int(mem, steps)},
               {"steps_translated", value_int(mem, translated)},
               {"refused", value_int(mem, refused)}, {"details", value_list(details, all.count)});
    return STATUS_OK;
}
