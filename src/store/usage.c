/* usage.c: what was spent each day, in UTC. It changes in the same transactions as the jobs do,
 * and outlives them: nothing ever removes these rows. */
#include "store/parts.h"
#include "store/schema.h"

#define DAY_US (86400 * SECOND_US)

/* `day` counts from 1970. `step` is the step's path. */
const char *const USAGE_SCHEMA[] = {
    "CREATE TABLE usage (day BIGINT NOT NULL, environment TEXT NOT NULL, project TEXT NOT NULL,"
    " recipe TEXT NOT NULL, step TEXT NOT NULL, action TEXT NOT NULL, connector TEXT NOT NULL,"
    " connection TEXT NOT NULL, line BIGINT NOT NULL, tasks BIGINT NOT NULL,"
    " tasks_as_written BIGINT NOT NULL, calls BIGINT NOT NULL, setup_calls BIGINT NOT NULL,"
    " PRIMARY KEY (day, environment, project, recipe, step, action, connector, connection))"
    " WITHOUT ROWID",
    "CREATE TABLE usage_jobs (day BIGINT NOT NULL, environment TEXT NOT NULL,"
    " project TEXT NOT NULL, recipe TEXT NOT NULL, status TEXT NOT NULL, jobs BIGINT NOT NULL,"
    " PRIMARY KEY (day, environment, project, recipe, status)) WITHOUT ROWID",
    NULL,
};

void usage_add_step(txn *t, job_id id, const step_row *spent)
{
    txn_run(t, SQL("INSERT INTO usage SELECT $2, environment, project, recipe, $3, $4, $5, $6, $7,"
                   " $8, $9, $10, $11 FROM jobs WHERE id = $1 ON CONFLICT (day, environment,"
                   " project, recipe, step, action, connector, connection) DO UPDATE SET line = $7,"
                   " tasks = usage.tasks + $8, tasks_as_written = usage.tasks_as_written + $9,"
                   " calls = usage.calls + $10, setup_calls = usage.setup_calls + $11",
                   txn_int(t, id), txn_int(t, t->now_us / DAY_US), txn_string(spent->path),
                   txn_string(spent->action), txn_string(spent->connector),
                   txn_string(spent->connection), txn_int(t, spent->line),
                   txn_int(t, spent->cost.tasks), txn_int(t, spent->cost.tasks_as_written),
                   txn_int(t, spent->cost.calls), txn_int(t, spent->cost.setup_calls)));
}

void usage_count_job(txn *t, job_id id, int change)
{
    txn_run(t, SQL("INSERT INTO usage_jobs SELECT ended_us / $2, environment, project, recipe,"
                   " status, $3 FROM jobs WHERE id = $1"
                   " AND status IN ('succeeded', 'partial', 'failed', 'stopped')"
                   " ON CONFLICT (day, environment, project, recipe, status)"
                   " DO UPDATE SET jobs = usage_jobs.jobs + $3",
                   txn_int(t, id), txn_int(t, DAY_US), txn_int(t, change)));
}
