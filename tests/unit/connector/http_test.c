/* http_test.c: polling with http.list, and downloads to a file, against a server on loopback. */
#include "connector/http/http.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "format/json.h"
#include "os/file.h"
#include "unit.h"
#include "value/map.h"

enum {
    PER_PAGE = 3
};

/* Serves the numbers from 1 to `count`, in pages that every kind of paging can follow. */
typedef struct fixture {
    int listener;
    pthread_t thread;
    atomic_int count, replies_to_cut;
    arena mem;
    connection link;
    context ctx;
} fixture;

static int number_after(const char *request, const char *name)
{
    const char *found = strstr(request, name);
    return found ? (int)strtol(found + strlen(name), NULL, 10) : 0;
}

static void answer(fixture *f, int peer, const char *request)
{
    int page = number_after(request, "?page=");
    int from = page ? (page - 1) * PER_PAGE : number_after(request, "?at=");
    int to = from + PER_PAGE;
    buf body = buf_make(KIB);
    buf_add_string(&body, "{\"rows\":[");
    for (int n = from + 1; n <= to && n <= f->count; n++)
        buf_format(&body, "%s%d", n > from + 1 ? "," : "", n);
    if (to < f->count)
        buf_format(&body, "],\"cursor\":%d,\"link\":\"?at=%d\"}", to, to);
    else
        buf_add_string(&body, "]}");
    int sent_bytes = (int)body.len - (atomic_fetch_sub(&f->replies_to_cut, 1) > 0 ? 2 : 0);
    (void)dprintf(peer, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%.*s",
                  body.len, sent_bytes, body.bytes);
    buf_free(&body);
}

static void *serve(void *argument)
{
    fixture *f = argument;
    for (int peer; (peer = accept(f->listener, NULL, NULL)) >= 0; close(peer)) {
        char request[KIB] = {0};
        if (read(peer, request, sizeof request - 1) > 0)
            answer(f, peer, request);
    }
    return NULL;
}

static int set_up(void **state)
{
    fixture *f = *state = heap_zeroed(sizeof *f);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    f->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (f->listener < 0 || bind(f->listener, (struct sockaddr *)&address, size) ||
        listen(f->listener, 1) || getsockname(f->listener, (struct sockaddr *)&address, &size))
        return -1;
    const char *url = string_format(&f->mem, "http://127.0.0.1:%d", ntohs(address.sin_port));
    f->link = (connection){.name = "api",
                           .connector = &HTTP_CONNECTOR,
                           .settings = MAP_OF(&f->mem, {"url", value_string(url)}),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    f->ctx = (context){.mem = &f->mem,
                       .connection = &f->link,
                       .retry = {.given = true, .attempts = 2, .wait_us = 1}};
    return pthread_create(&f->thread, NULL, serve, f);
}

static int tear_down(void **state)
{
    fixture *f = *state;
    shutdown(f->listener, SHUT_RDWR);
    pthread_join(f->thread, NULL);
    close(f->listener);
    connection_close(&f->link);
    arena_free(&f->mem);
    free(f);
    return 0;
}

/* Reads to the end from `*cursor`, and checks that the numbers go on from `*seen`. */
static void poll_once(fixture *f, value stream, value *cursor, int *seen)
{
    error err;
    source *pages = NULL;
    assert_ok(HTTP_LIST.open_stream(&f->ctx, map_get(stream, "state"), *cursor, &pages, &err),
              &err);
    source_page page = {0};
    while (!page.last) {
        assert_ok(pages->next(pages, &f->ctx, &page, &err), &err);
        for (size_t i = 0; i < page.count; i++) {
            ++*seen;
            assert_int_equal(value_as_int(page.items[i].value, 0), *seen);
        }
    }
    *cursor = page.cursor;
    pages->close(pages);
}

static void polls_give_each_new_item_once(void **state)
{
    static const char *const KINDS[] = {
        "\"paging\": \"link\", \"next\": \"link\"",
        "\"paging\": \"cursor\", \"next\": \"cursor\", \"parameter\": \"at\"",
        "\"paging\": \"offset\", \"parameter\": \"at\"",
        "\"paging\": \"page\"",
    };
    static const int COUNTS[] = {0, 0, 2, 2, 3, 3, 4, 11, 11, 12, 13};
    fixture *f = *state;
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        error err;
        value inputs;
        value stream;
        const char *json =
            string_format(&f->mem, "{\"url\": \"/\", \"items\": \"rows\", %s}", KINDS[kind]);
        assert_ok(json_parse(&f->mem, text_of(json), &inputs, &err), &err);
        assert_ok(action_run_once(&f->ctx, &HTTP_LIST, inputs, &stream, &err), &err);
        value cursor = VALUE_NIL;
        int seen = 0;
        for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
            f->count = COUNTS[i];
            poll_once(f, stream, &cursor, &seen);
            assert_int_equal(seen, COUNTS[i]);
        }
    }
}

static void a_download_appears_whole_or_not_at_all(void **state)
{
    fixture *f = *state;
    char folder[] = "/tmp/galley-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = path_join(&f->mem, folder, "rows.json");
    net_request request = {.effect = NET_READ};
    net_reply reply;
    error err;
    f->count = 2;
    f->replies_to_cut = 3;
    assert_int_equal(web_download(&f->ctx, request, path, &reply, &err), STATUS_CONNECTION);
    assert_false(path_exists(path));

    text saved;
    assert_ok(web_download(&f->ctx, request, path, &reply, &err), &err);
    assert_ok(file_read(&f->mem, path, KIB, &saved, &err), &err);
    assert_text(saved, "{\"rows\":[1,2]}");
    assert_int_equal(f->ctx.calls, 4);
    folder_remove(folder);
}

static void a_reply_past_its_limit_is_refused(void **state)
{
    fixture *f = *state;
    net_reply reply;
    error err;
    net_request request = {.effect = NET_READ, .reply_max_bytes = 5};
    assert_int_equal(web_send(&f->ctx, &request, &reply, &err), STATUS_TOO_LARGE);
    assert_says(&err, "limit of 5 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(polls_give_each_new_item_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_download_appears_whole_or_not_at_all, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_reply_past_its_limit_is_refused, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
