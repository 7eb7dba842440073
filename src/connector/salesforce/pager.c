/* pager.c: a source whose whole state is two values. */
#include "connector/salesforce/pager.h"

#include <stdlib.h>

typedef struct pager {
    source base;
    sf_stepper advance;
    arena mem;
    arena_mark after_state;
    value state, cursor;
} pager;

static status next_page(source *self, context *ctx, source_page *page, error *err)
{
    pager *p = (pager *)self;
    sf_step step = {.cursor = value_copy(ctx->mem, p->cursor)};
    TRY(p->advance(ctx, p->state, &step, err));
    arena_rewind(&p->mem, p->after_state);
    p->cursor = value_copy(&p->mem, step.cursor);
    self->progress_total = step.progress_total;

    *page = (source_page){.items = arena_array(ctx->mem, source_item, list_count(step.rows)),
                          .cursor = step.cursor,
                          .last = step.last,
                          .progress = step.progress};
    for (size_t i = 0; i < list_count(step.rows); i++)
        if (step.rows.items[i].kind != VALUE_NULL)
            page->items[page->count++].value = step.rows.items[i];
    return STATUS_OK;
}

static void close_pager(source *self)
{
    arena_free(&((pager *)self)->mem);
    free(self);
}

source *sf_pager_make(sf_stepper advance, value state, value cursor)
{
    pager *p = heap_zeroed(sizeof *p);
    p->base = (source){.next = next_page, .close = close_pager};
    p->advance = advance;
    p->state = value_copy(&p->mem, state);
    p->after_state = arena_here(&p->mem);
    p->cursor = value_copy(&p->mem, cursor);
    return &p->base;
}
