/* test.c: `galley connection test`. The deep test works on two Accounts of its own. */
#include "connector/salesforce/actions.h"
#include "connector/salesforce/scalar.h"
#include "value/map.h"

typedef struct trial {
    context *ctx;
    test_report *report;
    value name;          /* Both Accounts have it, and nothing else does. */
    value first, second; /* Their ids. */
    value since;         /* When the first was created, by Salesforce's clock. */
} trial;

static status run(const trial *t, const action_spec *action, value inputs, value *out, error *err)
{
    inputs = map_with(t->ctx->mem, inputs, TEXT("object"), value_string("Account"));
    return action_run_once(t->ctx, action, inputs, out, err);
}

static status expect(bool holds, const char *otherwise, error *err)
{
    return holds ? STATUS_OK : error_set(err, STATUS_INVALID, "%s", otherwise);
}

static status count_row(void *count, value row, error *err)
{
    ++*(size_t *)count;
    return STATUS_OK;
}

static status expect_rows(const trial *t, const action_spec *action, value inputs, size_t wanted,
                          error *err)
{
    value stream = VALUE_NIL;
    size_t count = 0;
    TRY(run(t, action, inputs, &stream, err));
    TRY(records_each(t->ctx, stream, count_row, &count, err));
    return count == wanted ? STATUS_OK
                           : error_set(err, STATUS_INVALID,
                                       "it gave %zu test records instead of %zu", count, wanted);
}

static status create(const trial *t, value *id, error *err)
{
    arena *mem = t->ctx->mem;
    value result = VALUE_NIL;
    TRY(run(t, &SF_CREATE, MAP_OF(mem, {"record", MAP_OF(mem, {"Name", t->name})}), &result, err));
    *id = map_get(result, "id");
    return STATUS_OK;
}

static status try_create(trial *t, error *err)
{
    TRY(create(t, &t->first, err));
    return create(t, &t->second, err);
}

static status try_update(trial *t, error *err)
{
    arena *mem = t->ctx->mem;
    value record = MAP_OF(mem, {"Id", t->first}, {"Description", t->name});
    return run(t, &SF_UPDATE, MAP_OF(mem, {"record", record}), &(value){0}, err);
}

static status try_bulk_upsert(trial *t, error *err)
{
    arena *mem = t->ctx->mem;
    value record = MAP_OF(mem, {"Id", t->second}, {"Description", t->name});
    value inputs =
        MAP_OF(mem, {"key", value_string("Id")}, {"record", record}, {"api", value_string("bulk")});
    return run(t, &SF_UPSERT, inputs, &(value){0}, err);
}

static status try_get(trial *t, error *err)
{
    value row = VALUE_NIL;
    TRY(run(t, &SF_GET, MAP_OF(t->ctx->mem, {"id", t->first}), &row, err));
    t->since = map_get(row, "CreatedDate");
    return expect(value_identical(map_get(row, "Description"), t->name),
                  "the record lacks the update", err);
}

static status try_search(trial *t, error *err)
{
    arena *mem = t->ctx->mem;
    value result = VALUE_NIL;
    TRY(run(t, &SF_SEARCH, MAP_OF(mem, {"where", MAP_OF(mem, {"Name", t->name})}), &result, err));
    return expect(list_count(map_get(result, "records")) == 2, "it did not find both test records",
                  err);
}

static status try_query(trial *t, error *err)
{
    arena *mem = t->ctx->mem;
    value inputs = MAP_OF(mem, {"soql", value_string("SELECT Id FROM Account WHERE Name = :name")},
                          {"params", MAP_OF(mem, {"name", t->name})});
    return expect_rows(t, &SF_QUERY, inputs, 2, err);
}

static value poll_inputs(const trial *t)
{
    arena *mem = t->ctx->mem;
    return MAP_OF(mem, {"where", value_string("Name = :name")},
                  {"params", MAP_OF(mem, {"name", t->name})}, {"since", t->since});
}

static status try_changes(trial *t, error *err)
{
    return expect_rows(t, &SF_CHANGES, poll_inputs(t), 2, err);
}

static status try_merge(trial *t, error *err)
{
    return run(t, &SF_MERGE, MAP_OF(t->ctx->mem, {"id", t->first}, {"duplicates", t->second}),
               &(value){0}, err);
}

/* Also the cleaning up, so it tries both records whatever has gone before. */
static status try_delete(trial *t, error *err)
{
    status outcome = STATUS_OK;
    value ids[] = {t->first, t->second};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (ids[i].kind != VALUE_NULL &&
            run(t, &SF_DELETE, MAP_OF(t->ctx->mem, {"id", ids[i]}), &(value){0}, err) != STATUS_OK)
            outcome = error_append(err, "; delete the Accounts named \"%.*s\" by hand",
                                   TEXT_ARGS(value_as_text(t->name)));
    return outcome;
}

static status try_deletions(trial *t, error *err)
{
    return expect_rows(t, &SF_DELETIONS, poll_inputs(t), 2, err);
}

static bool attempt(trial *t, const char *what, status (*step)(trial *t, error *err))
{
    error problem;
    bool passed = step(t, &problem) == STATUS_OK;
    t->report->add(t->report, what, passed ? NULL : problem.message);
    return passed;
}

/* An upload would leave a dataset that this API cannot delete, so only the access is checked. */
static void test_analytics(context *ctx, test_report *report)
{
    const sf_object *object = NULL;
    error problem;
    status outcome = sf_describe(ctx, TEXT("InsightsExternalData"), &object, &problem);
    if (outcome == STATUS_NOT_FOUND)
        report->add(report, "upload_dataset was not tried: this user has no CRM Analytics", NULL);
    else
        report->add(report, "upload_dataset (access only; nothing was uploaded)",
                    outcome == STATUS_OK ? NULL : problem.message);
}

static void test_actions(context *ctx, test_report *report)
{
    text stamp = sf_datetime_text(ctx->mem, value_time(clock_now_us(), 0));
    trial t = {ctx, report,
               .name = value_string(string_format(ctx->mem, "Galley test %s", stamp.ptr))};
    bool has_records = attempt(&t, "create", try_create);
    if (has_records) {
        attempt(&t, "update", try_update);
        attempt(&t, "upsert, as a Bulk job", try_bulk_upsert);
        attempt(&t, "get", try_get);
        attempt(&t, "search", try_search);
        attempt(&t, "query", try_query);
        attempt(&t, "changes", try_changes);
        attempt(&t, "merge", try_merge);
    }
    if (t.first.kind != VALUE_NULL && attempt(&t, "delete", try_delete) && has_records)
        attempt(&t, "deletions", try_deletions);
    test_analytics(ctx, report);
}

status sf_test(context *ctx, test_report *report, error *err)
{
    const char *instance = NULL;
    TRY(web_base_url(ctx, &instance, err));
    report->add(report, string_format(ctx->mem, "sign in to %s", instance), NULL);
    TRY(sf_call(ctx, &(sf_request){.path = "/sobjects", .is_setup = true}, &(sf_reply){0}, err));
    int64_t used = 0;
    int64_t allowed = 0;
    const char *left = sf_quota(ctx, &used, &allowed)
                           ? string_format(ctx->mem, " (%lld of %lld daily calls left)",
                                           (long long)(allowed - used), (long long)allowed)
                           : "";
    report->add(report, string_format(ctx->mem, "call the API%s", left), NULL);
    if (report->deep)
        test_actions(ctx, report);
    return STATUS_OK;
}
