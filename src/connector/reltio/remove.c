/* remove.c: the actions that end an object's life: delete and merge. */
#include "connector/reltio/api.h"

static status run_delete(context *ctx, batch *work, error *err)
{
    net_request request = {.method = "DELETE", .effect = NET_IDEMPOTENT};
    TRY(reltio_object_uri(ctx->mem, work->target->action->detail,
                          map_get(work->items->inputs, "uri"), &request.url, err));
    value answer = VALUE_NIL;
    status outcome = reltio_call(ctx, request, VALUE_NIL, &answer, err);
    if (outcome != STATUS_OK &&
        !(outcome == STATUS_NOT_FOUND && map_find(answer, TEXT("errorCode"))))
        return outcome;
    if (text_is(map_text(answer, "status"), "failed"))
        return reltio_failure(ctx->mem, map_get(answer, "error"), err);
    item_done(work->items, MAP_OF(ctx->mem, {"uri", value_string(request.url)}));
    return STATUS_OK;
}

static void delete_footprint(const target *t, value inputs, footprint *touches)
{
    touches->add(touches,
                 reltio_touch_uri(touches->mem, t->action->detail, map_get(inputs, "uri"), true));
}

static const field_spec DELETE_INPUTS[] = {
    {.name = "uri", .type = FIELD_TEXT, .required = true, .help = "Its URI or id."},
    {0},
};

static const field_spec DELETE_OUTPUTS[] = {
    {.name = "uri", .type = FIELD_TEXT, .help = "What is now gone."},
    {0},
};

const action_spec RELTIO_DELETE_ENTITY = {
    .name = "delete_entity",
    .summary = "Deletes an entity, with what every source gave it. One that is gone already counts "
               "as deleted.",
    .example = "- reltio.delete_entity: { uri: entities/0a1B2c }\n",
    .inputs = DELETE_INPUTS,
    .outputs = DELETE_OUTPUTS,
    .safety = SAFETY_IDEMPOTENT,
    .detail = RELTIO_ENTITIES,
    .open = web_open,
    .footprint = delete_footprint,
    .preview = reltio_preview_uri,
    .run = run_delete,
};

const action_spec RELTIO_DELETE_RELATION = {
    .name = "delete_relation",
    .summary = "Deletes a relation. One that is gone already counts as deleted.",
    .example = "- reltio.delete_relation: { uri: relations/0a1B2c }\n",
    .inputs = DELETE_INPUTS,
    .outputs = DELETE_OUTPUTS,
    .safety = SAFETY_IDEMPOTENT,
    .detail = RELTIO_RELATIONS,
    .open = web_open,
    .footprint = delete_footprint,
    .preview = reltio_preview_relation,
    .run = run_delete,
};

static status run_merge(context *ctx, batch *work, error *err)
{
    arena *mem = ctx->mem;
    const char *winner = NULL;
    const char *loser = NULL;
    TRY(reltio_object_uri(mem, RELTIO_ENTITIES, map_get(work->items->inputs, "winner"), &winner,
                          err));
    TRY(reltio_object_uri(mem, RELTIO_ENTITIES, map_get(work->items->inputs, "loser"), &loser,
                          err));
    net_request request = {
        .method = "POST",
        .url = string_format(mem, "%s/_sameAs", winner),
        .query =
            MAP_OF(mem, {"uri", value_string(loser)}, {"explicitWinner", value_string(winner)}),
        .effect = NET_IDEMPOTENT,
    };
    value merged = VALUE_NIL;
    TRY(reltio_call(ctx, request, VALUE_NIL, &merged, err));
    item_done(work->items, merged);
    return STATUS_OK;
}

/* Any URI that was merged into either entity changes its meaning too. */
static void merge_footprint(const target *t, value inputs, footprint *touches)
{
    touches->add(touches, (touch){.resource = TEXT(RELTIO_ENTITIES), .writes = true});
}

const action_spec RELTIO_MERGE = {
    .name = "merge",
    .summary = "Merges two entities and gives the result.",
    .example = "- reltio.merge: { winner: entities/0a1B2c, loser: entities/3d4E5f }\n",
    .inputs =
        (const field_spec[]){
            {.name = "winner",
             .type = FIELD_TEXT,
             .required = true,
             .help = "The entity that keeps its URI."},
            {.name = "loser",
             .type = FIELD_TEXT,
             .required = true,
             .help = "The entity that is merged into it."},
            {0},
        },
    .outputs = RELTIO_OBJECT_OUTPUTS,
    .safety = SAFETY_IDEMPOTENT,
    .open = web_open,
    .footprint = merge_footprint,
    .preview = reltio_preview_all,
    .run = run_merge,
};
