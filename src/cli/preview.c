/* preview.c: `galley preview`, a dry run on the first few records that shows what each step gave.
 */
#include "cli/command.h"
#include "cli/report.h"
#include "engine/engine.h"
#include "format/json.h"
#include "os/file.h"
#include "value/map.h"

enum {
    SAMPLE_DEFAULT = 3,
    SAMPLE_MAX = 1000,
    LINE_BYTES_MAX = 400,
    INDENT_COLUMNS = 4,
};

typedef struct showing {
    value *values;
    size_t count;
    bool writes; /* The values are then what it would write. */
} showing;

typedef struct preview {
    job_observer observer;
    invocation *call;
    const recipe *loaded;
    size_t sample_size;
    showing *steps; /* By index. */
    job_result result;
    record_row *failed;
    size_t failed_count;
} preview;

static void add_value(preview *p, const step *at, value shown)
{
    showing *so_far = &p->steps[at->index];
    if (so_far->count < p->sample_size)
        arena_push(p->call->mem, so_far->values, so_far->count, value_copy(p->call->mem, shown));
}

static void would_write(job_observer *self, const step *at, value inputs)
{
    preview *p = (preview *)self;
    p->steps[at->index].writes = true;
    add_value(p, at, inputs);
}

static void step_gave(job_observer *self, const step *at, value output)
{
    preview *p = (preview *)self;
    bool gives_nothing =
        at->action.spec ? at->action.spec->encode != NULL
                        : at->kind == STEP_WHILE || (at->kind == STEP_FOR && !at->loop.collect);
    if (!gives_nothing && !p->steps[at->index].writes)
        add_value(p, at, output);
}

static void print_as_json(const preview *p)
{
    arena *mem = p->call->mem;
    value *steps = arena_array(mem, value, p->loaded->step_count);
    for (size_t i = 0; i < p->loaded->step_count; i++) {
        const step *s = p->loaded->all_steps[i];
        const showing *shown = &p->steps[i];
        steps[i] = MAP_OF(mem, {"file", value_string(s->place.file->name)},
                          {"line", value_int(mem, s->place.line)},
                          {"action", value_string(s->name)}, {"id", value_string(s->id)},
                          {"outputs", value_list(shown->values, shown->writes ? 0 : shown->count)},
                          {"writes", value_list(shown->values, shown->writes ? shown->count : 0)});
    }
    print_json(MAP_OF(mem, {"status", value_string(job_status_name(p->result.status))},
                      {"message", value_string(p->result.message)},
                      {"calls", value_int(mem, p->result.cost.calls)},
                      {"steps", value_list(steps, p->loaded->step_count)},
                      {"failed_records", summary_records_json(mem, p->failed, p->failed_count)}));
}

static void print_value(arena *mem, value shown)
{
    text json = text_of(json_excerpt(mem, shown, LINE_BYTES_MAX));
    print(stdout, "%*s%s\n", INDENT_COLUMNS, "",
          show_line(mem, json, terminal_columns(stdout) - INDENT_COLUMNS));
}

static void print_step(const preview *p, const step *s)
{
    arena *mem = p->call->mem;
    const showing *shown = &p->steps[s->index];
    print_styled(stdout, STYLE_DIM, "%s:%u  ", path_name(s->place.file->name), s->place.line);
    print_styled(stdout, STYLE_BOLD, "%s", s->name);
    print(stdout, s->id ? " (%s)" : "%s", s->id ? s->id : "");
    print_styled(stdout, STYLE_WARNING, "%s\n", shown->writes ? " would write" : "");
    /* One list of records reads best a record a line. */
    bool is_table = shown->count == 1 && list_count(shown->values[0]) > 0 &&
                    shown->values[0].items[0].kind == VALUE_MAP;
    value lines = is_table ? shown->values[0] : value_list(shown->values, shown->count);
    for (size_t i = 0; i < lines.len && i < p->sample_size; i++)
        print_value(mem, lines.items[i]);
}

static void print_for_people(const preview *p)
{
    arena *mem = p->call->mem;
    for (size_t i = 0; i < p->loaded->step_count; i++)
        if (p->steps[i].count > 0)
            print_step(p, p->loaded->all_steps[i]);
    print(stdout, "\n");
    for (size_t i = 0; i < p->failed_count; i++)
        report_record(mem, &p->failed[i], LINE_BYTES_MAX);
    if (p->result.message[0])
        print_styled(stdout, report_style(p->result.status), "%s\n", p->result.message);
    print(stdout, "Each loop took at most %s. This made %s and wrote nothing.\n",
          show_counted(mem, (int64_t)p->sample_size, "record"),
          show_counted(mem, p->result.cost.calls, "call"));
}

static status run_and_report(preview *p, const job_host *host, const run_options *options,
                             error *err)
{
    bool has_more = false;
    TRY(engine_run(host, p->loaded, options, &p->result, err));
    TRY(summary_load_records(host->store, p->call->mem, p->result.id, p->sample_size, &p->failed,
                             &p->failed_count, &has_more, err));
    (p->call->json ? print_as_json : print_for_people)(p);
    p->call->exit_code = p->result.status == JOB_SUCCEEDED ? EXIT_DONE : EXIT_UNFINISHED;
    return STATUS_OK;
}

static status read_options(preview *p, workspace *space, run_options *options, error *err)
{
    invocation *call = p->call;
    value given = VALUE_NIL;
    recipe *loaded = NULL;
    int64_t size = SAMPLE_DEFAULT;
    TRY(cli_option_int(call, "sample", 1, SAMPLE_MAX, &size, err));
    TRY(cli_option_pairs(call, "input", &given, err));
    TRY(recipe_load(call->mem, space, call->arguments[0], VALUE_NIL, &loaded, err));
    TRY(recipe_bind_inputs(call->mem, loaded, given, &options->inputs, err));
    options->events_path = cli_option(call, "events");
    if (loaded->has_events != (options->events_path != NULL))
        return error_set(err, STATUS_INVALID, "%s %s", loaded->path,
                         loaded->has_events
                             ? "runs on events; give a file of some, one a line, with --events"
                             : "has no trigger that takes events; leave out --events");
    p->loaded = loaded;
    p->sample_size = options->sample_size = (size_t)size;
    p->steps = arena_array(call->mem, showing, loaded->step_count);
    return STATUS_OK;
}

static status run_preview(invocation *call, error *err)
{
    workspace_services *opened = NULL;
    preview p = {.observer = {.would_write = would_write, .step_gave = step_gave}, .call = call};
    run_options options = {.dry_run = true};
    TRY(cli_services(call, &opened, err));
    TRY(read_options(&p, opened->workspace, &options, err));

    job_host host = {.workspace = opened->workspace,
                     .services = &opened->base,
                     .observer = &p.observer,
                     .stop = cli_catch_interrupts()};
    TRY(services_store(opened, &host.cache, err));
    options.fresh = cli_flag(call, "fresh");
    TRY(store_open(NULL, &host.store, err));
    status ran = run_and_report(&p, &host, &options, err);
    store_close(host.store);
    return ran;
}

const command COMMAND_PREVIEW = {
    .name = "preview",
    .arguments = "RECIPE",
    .summary = "Show what each step gives for a few records, writing nothing",
    .details = "What is read from outside is kept for an hour, so previewing again costs no calls.",
    .options =
        (const command_option[]){
            {.name = "input",
             .placeholder = "NAME=VALUE",
             .repeats = true,
             .help = "Set one of the recipe's inputs; may be repeated"},
            {.name = "events", .placeholder = "FILE", .help = "Feed the trigger from JSON lines"},
            {.name = "sample", .placeholder = "N", .help = "Records for each loop; 3 by default"},
            {.name = "fresh", .help = "Read from outside again"},
            {0},
        },
    .run = run_preview,
};
