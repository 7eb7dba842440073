/* list.c: http.list, a paged API as a stream.
 *
 * A cursor says which page to ask for and how many of its items have been given already. At the
 * end it stays on the last page, so that a poll finds what has been added to it or after it.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "connector/http/http.h"
#include "net/url.h"
#include "value/codec.h"
#include "value/map.h"

typedef struct position {
    value at;       /* A link, a cursor or a number; null for the first page. */
    int64_t given;  /* Items of that page to pass over. */
    int64_t before; /* By page number: how many items the page before it had. */
} position;

typedef struct pager {
    source base;
    arena mem, next_mem;
    value inputs;
    text paging;
    position next; /* In `next_mem`. */
    int64_t page_count;
    uint64_t last_digest;
} pager;

typedef struct fetched {
    net_reply reply;
    value answer, items;
} fetched;

static bool pages_by(const pager *p, const char *kind)
{
    return text_is(p->paging, kind);
}

static int64_t number_at(const pager *p)
{
    return value_as_int(p->next.at, map_int(p->inputs, "start", pages_by(p, "page")));
}

/* Paging parameters join the body if there is one to join, else the query. */
static value inputs_for_page(const pager *p, arena *mem)
{
    bool counted = pages_by(p, "page") || pages_by(p, "offset");
    value at = counted ? value_int(mem, number_at(p)) : p->next.at;
    if (at.kind == VALUE_NULL || pages_by(p, "link"))
        return p->inputs;
    text name = map_text(p->inputs, "parameter");
    const char *holder = map_get(p->inputs, "body").kind == VALUE_MAP ? "body" : "query";
    value parameters = map_with(mem, map_get(p->inputs, holder), name.len ? name : p->paging, at);
    return map_with(mem, p->inputs, text_of(holder), parameters);
}

static status request_for_page(const pager *p, context *ctx, net_request *out, error *err)
{
    TRY(web_request_from(ctx->mem, inputs_for_page(p, ctx->mem), out, err));
    out->effect = NET_READ;
    ctx->host_from_data = value_is_true(map_get(p->inputs, "host_from_data"));
    TRY(http_place(ctx, out, err));
    if (pages_by(p, "link") && p->next.at.kind != VALUE_NULL) {
        out->url = text_string(ctx->mem, value_as_text(p->next.at));
        out->query = VALUE_NIL;
    }
    return STATUS_OK;
}

static status find_items(const pager *p, fetched *page, error *err)
{
    text path = map_text(p->inputs, "items");
    page->items = text_is(path, ".") ? page->answer : value_at_path(page->answer, path);
    /* Some APIs leave an empty list out, but on the first page that is more likely a wrong path. */
    bool may_be_absent = p->next.at.kind != VALUE_NULL || map_count(page->answer) == 0;
    if (page->items.kind == VALUE_LIST || (page->items.kind == VALUE_NULL && may_be_absent))
        return STATUS_OK;
    error_format(err, STATUS_INVALID,
                 "%s: the reply has no list at `%.*s`; say where it is with "
                 "`items`",
                 page->reply.what, TEXT_ARGS(path));
    for (size_t i = 0; i < map_count(page->answer); i++)
        if (map_item(page->answer, i).kind == VALUE_LIST)
            return error_append(err, ", perhaps `items: %.*s`",
                                TEXT_ARGS(map_key(page->answer, i)));
    return STATUS_INVALID;
}

static status fetch(const pager *p, context *ctx, fetched *page, error *err)
{
    net_request request;
    *page = (fetched){0};
    TRY(request_for_page(p, ctx, &request, err));
    TRY(web_exchange(ctx, request, VALUE_NIL, &page->reply, &page->answer, err));
    if (page->reply.status == 404 && p->next.before > 0) /* Past the last page. */
        return STATUS_OK;
    if (!net_succeeded(&page->reply))
        return web_refusal(ctx, &page->reply, err);
    return find_items(p, page, err);
}

/* The link is the server's word, and will be sent the step's headers, so it may not lead to
 * another host. It is stored with the job, so it may not hold the connection's key. */
static status next_link(const pager *p, context *ctx, const fetched *page, value *out, error *err)
{
    arena *mem = ctx->mem;
    text path = map_text(p->inputs, "next");
    text link = path.len ? value_as_text(value_at_path(page->answer, path))
                         : link_next(map_text(page->reply.headers, "link"));
    *out = VALUE_NIL;
    if (link.len == 0)
        return STATUS_OK;
    const char *written = text_string(mem, text_trim(map_text(p->inputs, "url")));
    url first;
    url next;
    TRY(url_parse(mem, url_join(mem, http_base_url(ctx), written), NULL, &first, err));
    TRY(url_parse(mem, text_string(mem, link), page->reply.url, &next, err));
    if (strcmp(first.origin, next.origin) != 0) {
        error_format(err, STATUS_INVALID,
                     "%s: the next page is on another host, %s; if that is the API's own, use it "
                     "in `url`",
                     page->reply.what, next.origin);
        error_code(err, "forbidden_host");
        return STATUS_INVALID;
    }
    TRY(url_with_query(mem, next.whole, http_secret_parameters(ctx), &next.whole, err));
    *out = value_string(next.whole);
    return STATUS_OK;
}

/* Where the next page is, or null if the reply shows none. A short page is not taken for the last,
 * since a server may give fewer than it was asked for. */
static status find_next(const pager *p, context *ctx, const fetched *page, value *out, error *err)
{
    int64_t count = (int64_t)list_count(page->items);
    *out = VALUE_NIL;
    if (pages_by(p, "link"))
        return next_link(p, ctx, page, out, err);
    if (pages_by(p, "cursor")) {
        value found = value_at_path(page->answer, map_text(p->inputs, "next"));
        if (value_as_text(found).len)
            *out = found;
    } else if (count > 0) {
        *out = value_int(ctx->mem, number_at(p) + (pages_by(p, "page") ? 1 : count));
    }
    return STATUS_OK;
}

static status advance(const pager *p, context *ctx, const fetched *page, position *out, bool *last,
                      error *err)
{
    int64_t count = (int64_t)list_count(page->items);
    value following;
    TRY(find_next(p, ctx, page, &following, err));
    text more_path = map_text(p->inputs, "more");
    value more = more_path.len ? value_at_path(page->answer, more_path) : VALUE_NIL;
    bool moves = following.kind != VALUE_NULL && !value_identical(following, p->next.at);
    *last = !moves || (more.kind == VALUE_BOOL && !more.truth);
    if (!moves && value_is_true(more))
        return error_set(err, STATUS_INVALID,
                         "%s: the reply says that there is more, but not where; check `next`",
                         page->reply.what);
    if (pages_by(p, "page") && count == 0 && p->next.before > 0)
        *out = (position){.at = value_int(ctx->mem, number_at(p) - 1), .given = p->next.before};
    else if (!moves || (*last && pages_by(p, "page")))
        *out = (position){.at = p->next.at, .given = count};
    else
        *out = (position){.at = following, .before = pages_by(p, "page") ? count : 0};
    return STATUS_OK;
}

/* A server that ignores the parameter would otherwise give its first page for ever. */
static status check_progress(pager *p, arena *mem, const fetched *page, error *err)
{
    uint64_t digest = list_count(page->items) ? text_hash(value_encode(mem, page->items), 0) : 0;
    if (digest && digest == p->last_digest)
        return error_set(err, STATUS_INVALID,
                         "%s gave the same page twice; check `paging` and `parameter`",
                         page->reply.what);
    p->last_digest = digest;
    if (++p->page_count > map_int(p->inputs, "max_pages", INT64_MAX))
        return error_set(err, STATUS_TOO_LARGE,
                         "%s has more than %" PRId64 " pages; raise `max_pages` if that is right",
                         page->reply.what, p->page_count - 1);
    return STATUS_OK;
}

static status pager_next(source *self, context *ctx, source_page *out, error *err)
{
    pager *p = (pager *)self;
    arena *mem = ctx->mem;
    fetched page;
    position after;
    bool last = false;
    TRY(fetch(p, ctx, &page, err));
    TRY(check_progress(p, mem, &page, err));
    TRY(advance(p, ctx, &page, &after, &last, err));

    size_t count = list_count(page.items);
    size_t from = (size_t)p->next.given < count ? (size_t)p->next.given : count;
    source_item *items = arena_array(mem, source_item, count - from);
    for (size_t i = from; i < count; i++)
        items[i - from].value = page.items.items[i];
    after.at = value_copy(mem, after.at);
    *out = (source_page){
        .items = items,
        .count = count - from,
        .last = last,
        .cursor = MAP_OF(mem, {"at", after.at}, {"given", value_int(mem, after.given)},
                         {"before", value_int(mem, after.before)}),
    };
    arena_reset(&p->next_mem);
    p->next = after;
    p->next.at = value_copy(&p->next_mem, after.at);
    if (last) {
        p->last_digest = 0;
        p->page_count = 0;
    }
    return STATUS_OK;
}

static void pager_close(source *self)
{
    pager *p = (pager *)self;
    arena_free(&p->mem);
    arena_free(&p->next_mem);
    free(p);
}

static status open_pager(context *ctx, value state, value cursor, source **out, error *err)
{
    pager *p = heap_zeroed(sizeof *p);
    p->base = (source){.next = pager_next, .close = pager_close};
    p->inputs = value_copy(&p->mem, state);
    p->paging = map_text(p->inputs, "paging");
    p->next = (position){.at = value_copy(&p->next_mem, map_get(cursor, "at")),
                         .given = map_int(cursor, "given", 0),
                         .before = map_int(cursor, "before", 0)};
    *out = &p->base;
    return STATUS_OK;
}

static status run(context *ctx, batch *work, error *err)
{
    value inputs = work->items->inputs;
    if (text_is(map_text(inputs, "paging"), "cursor") && map_text(inputs, "next").len == 0)
        return error_set(err, STATUS_INVALID,
                         "paging by cursor needs `next`, the cursor's path in the reply");
    value state =
        map_with(ctx->mem, inputs, TEXT("host_from_data"), value_bool(ctx->host_from_data));
    item_done(work->items, context_stream(ctx, state));
    return STATUS_OK;
}

static const field_spec INPUTS[] = {
    {.name = "url",
     .type = FIELD_TEXT,
     .required = true,
     .help = "A whole URL, or a path to put after the connection's."},
    {.name = "items",
     .type = FIELD_TEXT,
     .default_json = "\".\"",
     .help = "Where a reply holds its list: a path such as data.users, or . for the reply itself."},
    {.name = "paging",
     .type = FIELD_TEXT,
     .default_json = "\"link\"",
     .choices = (const char *const[]){"link", "cursor", "page", "offset", NULL},
     .help = "How the API gives its next page."},
    {.name = "next",
     .type = FIELD_TEXT,
     .help =
         "Where a reply holds the next cursor or link. A link is in the Link header unless set."},
    {.name = "parameter",
     .type = FIELD_TEXT,
     .help = "The parameter for the cursor, page or offset; named as `paging` is unless set."},
    {.name = "start",
     .type = FIELD_INTEGER,
     .help = "The first page's number or offset; 1 and 0 unless set."},
    {.name = "more",
     .type = FIELD_TEXT,
     .help = "Where a reply holds false when nothing follows, such as has_more."},
    {.name = "max_pages",
     .type = FIELD_INTEGER,
     .default_json = "100000",
     .help = "Reading more pages than this is an error."},
    {.name = "method", .type = FIELD_TEXT, .help = "GET unless set. Any method counts as a read."},
    {.name = "query", .type = FIELD_MAP, .help = "Parameters, such as the page's size."},
    {.name = "headers", .type = FIELD_MAP, .help = "Headers, besides the connection's."},
    {.name = "body",
     .type = FIELD_MAP,
     .help = "Sent as JSON. The paging parameter then goes here, and not in the query."},
    {0},
};

const action_spec HTTP_LIST = {
    .name = "list",
    .summary = "Reads a paged JSON API as a stream of its items.",
    .batching = "One call for each page, made as `for` needs it.",
    .example = "- id: users\n"
               "  http.list:\n"
               "    url: https://api.example.com/users\n"
               "    items: data\n"
               "    paging: cursor\n"
               "    next: meta.next_cursor\n",
    .inputs = INPUTS,
    .safety = SAFETY_READ,
    .run = run,
    .open_stream = open_pager,
    .polls = true,
};
