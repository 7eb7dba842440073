/* fair.c: few batches wait at once, so each choice is a scan of them. */
#include "hub/fair.h"

/* How often a priority lets higher ones go first before it has a turn. */
static const unsigned PATIENCE[PRIORITY_COUNT] = {[PRIORITY_MEDIUM] = 3, [PRIORITY_LOW] = 9};

struct project_share {
    size_t held;
    uint64_t last_turn;
    unsigned passed_over[PRIORITY_COUNT];
};

claimant fair_claimant(fair *f, const char *project, priority rank)
{
    void **share = dict_slot(&f->projects, &f->mem, text_of(project));
    if (!*share)
        *share = arena_new(&f->mem, project_share);
    return (claimant){.project = *share, .priority = rank};
}

void fair_wait(fair *f, ticket *t)
{
    ticket **link = &f->waiting;
    while (*link)
        link = &(*link)->next;
    t->next = NULL;
    *link = t;
}

void fair_withdraw(fair *f, const ticket *t)
{
    ticket **link = &f->waiting;
    while (*link && *link != t)
        link = &(*link)->next;
    if (*link)
        *link = t->next;
}

static project_share *choose_project(const fair *f)
{
    project_share *best = f->waiting->by->project;
    for (const ticket *t = f->waiting; t; t = t->next) {
        project_share *p = t->by->project;
        if (p->held < best->held || (p->held == best->held && p->last_turn < best->last_turn))
            best = p;
    }
    return best;
}

static ticket *choose_ticket(const fair *f, project_share *project)
{
    ticket *first[PRIORITY_COUNT] = {0};
    for (ticket *t = f->waiting; t; t = t->next) {
        ticket **best = &first[t->by->priority];
        if (t->by->project == project && (!*best || t->by->held < (*best)->by->held))
            *best = t;
    }
    ticket *chosen = NULL;
    for (int rank = 0; rank < PRIORITY_COUNT; rank++)
        if (first[rank] && (!chosen || project->passed_over[rank] >= PATIENCE[rank]))
            chosen = first[rank];
    for (int rank = 0; rank < PRIORITY_COUNT; rank++)
        if (first[rank])
            project->passed_over[rank] = first[rank] == chosen ? 0 : project->passed_over[rank] + 1;
    return chosen;
}

ticket *fair_grant(fair *f)
{
    if (f->free_workers == 0 || !f->waiting)
        return NULL;
    project_share *project = choose_project(f);
    ticket *chosen = choose_ticket(f, project);
    if (!chosen)
        return NULL;
    fair_withdraw(f, chosen);
    f->free_workers--;
    project->held++;
    project->last_turn = ++f->turn;
    chosen->by->held++;
    chosen->is_granted = true;
    return chosen;
}

void fair_release(fair *f, claimant *by)
{
    f->free_workers++;
    by->project->held--;
    by->held--;
}
