/* file_pages_test.c: files of many pages give back what was put in them, from any cursor. */
#include "unit.h"

#include <stdlib.h>

#include "connector/file/file.h"
#include "connector/file/formats.h"
#include "format/csv.h"
#include "format/json.h"
#include "os/file.h"
#include "value/map.h"

enum {
    RECORDS = 16000,
    PAGES_MAX = 64
};

static arena mem;
static error err;
static char folder[] = "/tmp/galley-file-test-XXXXXX";
static uint64_t seed = 1;

static size_t below(size_t bound)
{
    return text_hash(TEXT("file pages"), seed++) % bound;
}

static text awkward_text(size_t pieces)
{
    static const char *const PIECES[] = {"\"", ",",  "\n", "\r\n", " ",    "é",
                                         "]",  "\\", "{",  "abc",  "\"\"", "a longer run of text"};
    buf made = buf_make(LIMIT_RECORD_BYTES);
    for (size_t i = 0; i < pieces; i++)
        buf_add_string(&made, PIECES[below(COUNT_OF(PIECES))]);
    return buf_take(&made, &mem);
}

typedef struct fixture {
    value records[RECORDS];
    uint64_t positions[RECORDS];
    buf contents;
} fixture;

static void add_csv_row(buf *out, value record)
{
    for (size_t i = 0; i < record.len; i++) {
        if (i > 0)
            buf_add_byte(out, ',');
        if (text_is(map_key(record, i), "size"))
            buf_add(out, value_as_text(map_item(record, i)));
        else
            csv_write_cell(out, value_as_text(map_item(record, i)), ',');
    }
    buf_add_string(out, below(2) ? "\n" : "\r\n");
}

static fixture *make_fixture(const char *format)
{
    bool is_csv = strcmp(format, "csv") == 0;
    bool is_array = strcmp(format, "json") == 0;
    fixture *f = arena_new(&mem, fixture);
    f->contents = buf_make(LIMIT_DOCUMENT_BYTES);
    buf_add_string(&f->contents, is_csv ? "first,size,last\n" : "");
    uint64_t line = 1;
    for (size_t i = 0, counted = 0; i < RECORDS; i++) {
        /* One record is longer than a page, and some have a quote that opens nothing. */
        f->records[i] = MAP_OF(&mem, {"first", value_text(awkward_text(below(9)))},
                               {"size", value_string(below(9) ? "12" : "12\" pipe")},
                               {"last", value_text(awkward_text(i == 4000 ? 100000 : below(30)))});
        for (; counted < f->contents.len; counted++)
            line += f->contents.bytes[counted] == '\n';
        f->positions[i] = is_array ? i + 1 : line;
        if (is_csv) {
            add_csv_row(&f->contents, f->records[i]);
            continue;
        }
        buf_add_string(&f->contents, !is_array ? "" : (i ? "," : "["));
        json_write(&f->contents, f->records[i]);
        buf_add_string(&f->contents, is_array ? "" : "\n");
    }
    buf_add_string(&f->contents, is_array ? "]" : "");
    return f;
}

static void save(const char *name, const char *encoding, text contents)
{
    byte_writer *out = NULL;
    assert_ok(bytes_to_file(path_join(&mem, folder, name), &out, &err), &err);
    if (text_ends_with(text_of(name), TEXT(".gz")))
        bytes_gzip(&out);
    assert_ok(bytes_encode(&out, encoding, &err), &err);
    assert_ok(bytes_finish(out, out->write(out, contents, &err), &err), &err);
}

typedef struct reading {
    value cursors[PAGES_MAX];
    size_t records_before[PAGES_MAX];
    size_t pages;
} reading;

static reading read_from(context *ctx, value stream, value cursor, const fixture *f, size_t next)
{
    reading seen = {0};
    source *pages = NULL;
    assert_ok(FILE_READ.open_stream(ctx, map_get(stream, "state"), cursor, &pages, &err), &err);
    for (source_page page = {0}; !page.last; seen.pages++) {
        assert_ok(pages->next(pages, ctx, &page, &err), &err);
        assert_ok(pages->parse(pages, &mem, &page, &err), &err);
        for (size_t i = 0; i < page.count; i++, next++) {
            assert_null(page.items[i].problem);
            assert_int_equal(page.items[i].position, f->positions[next]);
            assert_true(value_identical(page.items[i].value, f->records[next]));
        }
        assert_true(seen.pages < PAGES_MAX);
        seen.cursors[seen.pages] = page.cursor;
        seen.records_before[seen.pages] = next;
    }
    assert_int_equal(next, RECORDS);
    pages->close(pages);
    return seen;
}

static void check_reading(value inputs, fixture *f)
{
    services workspace = {.workspace = folder};
    connection files = {.name = "", .connector = &FILE_CONNECTOR};
    context ctx = {.mem = &mem, .connection = &files, .services = &workspace};
    value stream;
    assert_ok(action_run_once(&ctx, &FILE_READ, inputs, &stream, &err), &err);

    reading whole = read_from(&ctx, stream, VALUE_NIL, f, 0);
    assert_true(whole.pages > 3);
    for (size_t i = 0; i + 1 < whole.pages; i++) {
        reading rest = read_from(&ctx, stream, whole.cursors[i], f, whole.records_before[i]);
        assert_int_equal(rest.pages, whole.pages - i - 1);
        assert_true(value_identical(rest.cursors[0], whole.cursors[i + 1]));
    }
    buf_free(&f->contents);
    arena_free(&mem);
}

static void check_file(const char *format, const char *name, const char *encoding)
{
    fixture *f = make_fixture(format);
    save(name, encoding, buf_text(&f->contents));
    check_reading(MAP_OF(&mem, {"path", value_string(name)}, {"encoding", value_string(encoding)}),
                  f);
}

static void save_records(const char *name, const value *records, size_t count)
{
    const file_format *format = format_find(VALUE_NIL, name);
    encoder writer = {.mem = &mem};
    assert_ok(format->open_encoder(&writer, &err), &err);
    buf rows = buf_make(LIMIT_DOCUMENT_BYTES);
    for (size_t i = 0; i < count; i++)
        assert_ok(writer.encode(&writer, &mem, records[i], &rows, &err), &err);
    byte_reader *in = bytes_from_text(buf_take(&rows, &mem));
    byte_writer *out = NULL;
    assert_ok(bytes_to_file(path_join(&mem, folder, name), &out, &err), &err);
    assert_ok(bytes_finish(out, writer.assemble(&writer, in, out, &err), &err), &err);
    bytes_close(in);
}

static void a_folder_of_workbooks_and_xml_resumes(void **state)
{
    static const char *const NAMES[] = {"many/1.xlsx", "many/2.xml", "many/3.csv", "many/4.xml"};
    static const uint64_t HEADERS_SO_FAR[] = {1, 1, 2, 2};
    const size_t each = RECORDS / COUNT_OF(NAMES);
    fixture *f = arena_new(&mem, fixture);
    for (size_t i = 0; i < RECORDS; i++) {
        f->records[i] = MAP_OF(&mem, {"id", value_string(string_format(&mem, "%060zu", i))});
        f->positions[i] = i + 1 + HEADERS_SO_FAR[i / each];
    }
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        save_records(NAMES[i], f->records + i * each, each);
    check_reading(MAP_OF(&mem, {"path", value_string("many")}), f);
}

static void csv_resumes(void **state)
{
    check_file("csv", "rows.csv", "utf-8");
}

static void compressed_utf16_resumes(void **state)
{
    check_file("csv", "rows.csv.gz", "utf-16");
}

static void json_lines_resume(void **state)
{
    check_file("jsonl", "rows.jsonl", "utf-8");
}

static void json_array_resumes(void **state)
{
    check_file("json", "rows.json", "utf-8");
}

static void formulas_are_told_from_data(void **state)
{
    static const char *const RUN[] = {"=1+1",  "@SUM(A1)", "+A1",  "-2+3",
                                      "\t=A1", "-E1",      "-1|x", "+cmd|' /C calc'!A0"};
    static const char *const DATA[] = {
        "-5", "-1.5e+3", "-$4.00", "-", "", "+1 (201) 555-0100 ext. 7", "+44 20 7946|+1-555",
        "a=b"};
    for (size_t i = 0; i < COUNT_OF(RUN); i++)
        assert_true(csv_looks_like_formula(text_of(RUN[i])));
    for (size_t i = 0; i < COUNT_OF(DATA); i++)
        assert_false(csv_looks_like_formula(text_of(DATA[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_resumes),
        cmocka_unit_test(compressed_utf16_resumes),
        cmocka_unit_test(json_lines_resume),
        cmocka_unit_test(json_array_resumes),
        cmocka_unit_test(a_folder_of_workbooks_and_xml_resumes),
        cmocka_unit_test(formulas_are_told_from_data),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    folder_remove(folder);
    return failures;
}
