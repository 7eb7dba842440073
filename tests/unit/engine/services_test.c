/* services_test.c: what connections keep between jobs, and the lock that they change it under. */
#include "unit.h"

#include <stdlib.h>

#include "engine/services.h"
#include "os/file.h"

enum {
    WORKERS = 3,
    ROUNDS = 5
};

static char folder[] = "/tmp/galley-services-XXXXXX";

static status add_one(void *argument, error *err)
{
    context *ctx = argument;
    value count = VALUE_NIL;
    TRY(ctx->services->recall(ctx->services, ctx, "count", &count, err));
    count = value_int(ctx->mem, value_as_int(count, 0) + 1);
    return ctx->services->remember(ctx->services, ctx, "count", count, err);
}

/* Each opens the workspace for itself, as a process of its own would. */
static void *count_up(void *unused)
{
    arena mem = {0};
    error err;
    workspace_services *opened = NULL;
    if (services_open(folder, NULL, &opened, &err) != STATUS_OK)
        return NULL;
    context ctx = {
        .mem = &mem, .connection = &(connection){.name = "crm"}, .services = &opened->base};
    for (int i = 0; i < ROUNDS; i++)
        ctx.services->exclusively(ctx.services, &ctx, "count", add_one, &ctx, &err);
    services_close(opened);
    arena_free(&mem);
    return NULL;
}

static int64_t count_of(const char *name)
{
    arena mem = {0};
    error err;
    workspace_services *opened = NULL;
    assert_ok(services_open(folder, NULL, &opened, &err), &err);
    context ctx = {.mem = &mem, .connection = &(connection){.name = name}};
    value kept = VALUE_NIL;
    assert_ok(opened->base.recall(&opened->base, &ctx, "count", &kept, &err), &err);
    int64_t count = value_as_int(kept, 0);
    services_close(opened);
    arena_free(&mem);
    return count;
}

static void no_change_under_the_lock_is_lost(void **state)
{
    assert_non_null(mkdtemp(folder));
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, count_up, NULL);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    assert_int_equal(count_of("crm"), WORKERS * ROUNDS);
    assert_int_equal(count_of("other"), 0);
    folder_remove(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_change_under_the_lock_is_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
