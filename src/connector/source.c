/* source.c: reads a list or a stream from end to end, for those who need no lanes. */
#include "connector/source.h"

#include "connector/context.h"

typedef status (*visitor)(void *self, value item, error *err);

static status visit_pages(context *reader, source *pages, visitor visit, void *self, error *err)
{
    for (bool more = true; more; arena_reset(reader->mem)) {
        if (cancel_requested(reader->stop))
            return error_set(err, STATUS_CANCELLED, "interrupted");
        source_page page = {0};
        TRY(pages->next(pages, reader, &page, err));
        if (pages->parse)
            TRY(pages->parse(pages, reader->mem, &page, err));
        for (size_t i = 0; i < page.count; i++) {
            if (page.items[i].problem)
                return error_set(err, STATUS_INVALID, "%s", page.items[i].problem);
            TRY(visit(self, page.items[i].value, err));
        }
        more = !page.last;
    }
    return STATUS_OK;
}

status records_each(context *ctx, value records, visitor visit, void *self, error *err)
{
    if (records.kind != VALUE_STREAM) {
        for (size_t i = 0; i < list_count(records); i++)
            TRY(visit(self, records.items[i], err));
        return STATUS_OK;
    }
    context reader;
    source *pages = NULL;
    status outcome = context_open_stream(ctx, records, VALUE_NIL, &reader, &pages, err);
    if (outcome == STATUS_OK) {
        arena page_mem = {0};
        reader.mem = &page_mem;
        outcome = visit_pages(&reader, pages, visit, self, err);
        pages->close(pages);
        arena_free(&page_mem);
    }
    ctx->calls += reader.calls;
    ctx->setup_calls += reader.setup_calls;
    return outcome;
}
