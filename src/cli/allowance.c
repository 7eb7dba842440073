/* allowance.c: see allowance.h. */
#include "cli/allowance.h"

#include "cli/output.h"

static status enter(batch_gate *gate, const char *connection, const cancel *stop, error *err)
{
    allowance *self = (allowance *)gate;
    hub_work work = self->work;
    work.connection = connection;
    return budgets_allow(self->meter, self->space, &work, clock_now_us(), err);
}

static void leave(batch_gate *gate)
{
}

status allowance_open(allowance *self, job_host *host, hub_work work, error *err)
{
    if (host->workspace->policy->budget_count == 0)
        return STATUS_OK;
    *self = (allowance){{enter, leave}, host->workspace, budget_meter_make(host->store), work};
    host->gate = &self->gate;
    return enter(&self->gate, NULL, NULL, err);
}

void allowance_close(allowance *self, bool warns)
{
    arena mem = {0};
    for (size_t i = 0; warns && self->meter && i < self->space->policy->budget_count; i++) {
        const budget *b = &self->space->policy->budgets[i];
        hub_work work = self->work;
        work.connection = b->connection;
        budget_standing now;
        error ignored; /* The job's report has said if the store cannot be read. */
        if (budget_covers(b, self->space->environment, &work) &&
            budget_meter_read(self->meter, b, clock_now_us(), &now, &ignored) == STATUS_OK &&
            now.warns)
            print_styled(stderr, STYLE_WARNING, "Warning: %s.\n", budget_describe(&mem, b, &now));
    }
    budget_meter_free(self->meter);
    arena_free(&mem);
}
