/* methods_list.c: reshaping lists. */
#include "formula/method.h"

static value join_items(call *c, value list, text separator, bool skips_blank)
{
    writer out = {.mem = c->mem};
    size_t joined = 0;
    for (size_t i = 0; i < list.len && !out.failed; i++) {
        LET(part, run_to_text(c->run, c->node, list.items[i]));
        if (skips_blank && value_is_blank(part))
            continue;
        if (joined++)
            writer_add(&out, separator);
        writer_add(&out, value_as_text(part));
    }
    return call_finish(c, &out);
}

static value join(call *c)
{
    return join_items(c, c->self, call_text(c, 0, ""), call_variant(c));
}

/* A list of names is a path. */
static value pluck_one(call *c, value row, value name)
{
    value path = name.kind == VALUE_LIST ? name : value_list(&name, 1);
    for (size_t i = 0; i < path.len; i++) {
        if (path.items[i].kind != VALUE_TEXT)
            return call_fail(c, "pluck() takes the names of fields, not %s",
                             run_describe(c->run, path.items[i]));
        row = run_field(c->run, c->node, row, value_as_text(path.items[i]));
    }
    return row;
}

static value pluck(call *c)
{
    value names = c->args[0];
    value *cells = call_items(c, (size_t)c->self.len * names.len);
    if (!cells)
        return FAILED;
    value *rows = names.len == 1 ? cells : arena_alloc(c->mem, c->self.len * sizeof *rows);
    for (size_t i = 0; i < c->self.len; i++) {
        for (size_t n = 0; n < names.len; n++) {
            LET(cell, pluck_one(c, c->self.items[i], names.items[n]));
            cells[i * names.len + n] = cell;
        }
        if (names.len != 1)
            rows[i] = value_list(cells + i * names.len, names.len);
    }
    return value_list(rows, c->self.len);
}

/* `test` is a field's name, perhaps followed by a space and a comparison. */
static value meets(call *c, value row, text test, value wanted)
{
    static const char *const ENDINGS[] = {
        [OP_EQUAL] = " ==",   [OP_UNEQUAL] = " !=", [OP_LESS] = " <",
        [OP_AT_MOST] = " <=", [OP_GREATER] = " >",  [OP_AT_LEAST] = " >=",
    };
    operation op = OP_EQUAL;
    for (operation each = OP_EQUAL; each <= OP_AT_LEAST; each++) {
        if (text_ends_with(test, text_of(ENDINGS[each]))) {
            op = each;
            test.len -= strlen(ENDINGS[each]);
        }
    }
    LET(found, run_field(c->run, c->node, row, test));
    if (op > OP_UNEQUAL && found.kind == VALUE_NULL)
        return value_bool(false);
    if (op > OP_UNEQUAL || wanted.kind != VALUE_LIST || found.kind == VALUE_LIST)
        return run_operation(c->run, c->node, op, found, wanted);
    LET(is_one, run_operation(c->run, c->node, OP_IN, found, wanted));
    return value_bool(is_one.truth == (op == OP_EQUAL));
}

static value where(call *c)
{
    value tests = c->args[0];
    value *items = arena_alloc(c->mem, c->self.len * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < c->self.len; i++) {
        bool passes = true;
        for (size_t t = 0; passes && t < tests.len; t++) {
            LET(met, meets(c, c->self.items[i], map_key(tests, t), map_item(tests, t)));
            passes = met.truth;
        }
        if (passes)
            items[count++] = c->self.items[i];
    }
    return value_list(items, count);
}

static value compact(call *c)
{
    bool is_map = c->self.kind == VALUE_MAP;
    value *items = arena_alloc(c->mem, c->self.len * sizeof *items);
    map_builder entries = {.mem = c->mem};
    size_t count = 0;
    for (size_t i = 0; i < c->self.len; i++) {
        value item = is_map ? map_item(c->self, i) : c->self.items[i];
        if (item.kind == VALUE_NULL ||
            (call_variant(c) && item.kind != VALUE_BOOL && value_is_blank(item)))
            continue;
        if (is_map)
            map_put(&entries, map_key(c->self, i), item);
        else
            items[count++] = item;
    }
    return is_map ? map_finish(&entries) : value_list(items, count);
}

/* Only counts if `into` is NULL. */
static size_t flatten_into(value list, int64_t depth, value *into)
{
    size_t count = 0;
    for (size_t i = 0; i < list.len; i++) {
        bool opens = depth > 0 && list.items[i].kind == VALUE_LIST;
        if (into && !opens)
            into[count] = list.items[i];
        count += opens ? flatten_into(list.items[i], depth - 1, into ? into + count : NULL) : 1;
    }
    return count;
}

static value flatten(call *c)
{
    LET(list, run_measure(c->run, c->node, c->self));
    int64_t depth = call_int(c, 0, LIMIT_NESTING);
    value *items = call_items(c, flatten_into(list, depth, NULL));
    return items ? value_list(items, flatten_into(list, depth, items)) : FAILED;
}

static value append(call *c)
{
    return run_operation(c->run, c->node, OP_ADD, c->self, value_list(c->args, 1));
}

static value each_slice(call *c)
{
    int64_t wanted = call_int(c, 0, 0);
    if (wanted < 1)
        return call_fail(c, "the size of each_slice() must be at least 1");
    size_t size = (size_t)wanted;
    size_t count = (c->self.len + size - 1) / size;
    value *slices = arena_alloc(c->mem, count * sizeof *slices);
    for (size_t i = 0; i < count; i++)
        slices[i] =
            value_list(c->self.items + i * size, i + 1 < count ? size : c->self.len - i * size);
    return value_list(slices, count);
}

static value zip(call *c)
{
    value *pairs = call_items(c, (size_t)c->self.len * 3);
    if (!pairs)
        return FAILED;
    for (size_t i = 0; i < c->self.len; i++) {
        value *pair = pairs + c->self.len + 2 * i;
        pair[0] = c->self.items[i];
        pair[1] = i < c->args[0].len ? c->args[0].items[i] : VALUE_NIL;
        pairs[i] = value_list(pair, 2);
    }
    return value_list(pairs, c->self.len);
}

static value fill_template(call *c, text rest, value row)
{
    writer out = {.mem = c->mem};
    for (size_t at = 0; (at = text_find(rest, TEXT("%{"))) != TEXT_ABSENT;) {
        writer_add(&out, text_slice(rest, 0, at));
        rest = text_slice(rest, at + 2, rest.len);
        LET(found, run_field(c->run, c->node, row, text_cut(&rest, '}')));
        LET(written, run_to_text(c->run, c->node, found));
        writer_add(&out, value_as_text(written));
    }
    writer_add(&out, rest);
    return call_finish(c, &out);
}

static value format_map(call *c)
{
    value *items = arena_alloc(c->mem, c->self.len * sizeof *items);
    for (size_t i = 0; i < c->self.len; i++) {
        LET(filled, fill_template(c, call_text(c, 0, ""), c->self.items[i]));
        items[i] = filled;
    }
    return value_list(items, c->self.len);
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "join", .run = join, .variant = false, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("separator", IS_TEXT)},
     .help = "The items as one text. Null is empty.",
     .example = "[\"a\", null, 3].join(\"-\")", .result = "\"a--3\""},
    {.name = "smart_join", .run = join, .variant = true, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("separator", IS_TEXT)},
     .help = "As `join()`, leaving out nulls and blank texts.",
     .example = "[\"12 High St\", \"\", null, \"York\"].smart_join(\", \")", .result = "\"12 High St, York\""},
    {.name = "pluck", .run = pluck, .receivers = IS_LIST, .parameters = {MANY("fields")},
     .help = "One field of each item. Several names give a list for each item, and a list of names "
             "is a path into it.",
     .example = "[{id: 1}, {id: 2}].pluck(\"id\")", .result = "[1,2]"},
    {.name = "where", .run = where, .receivers = IS_LIST, .parameters = {NEEDS("tests", IS_MAP)},
     .help = "The items whose fields have all the given values. A list means any of its values. A "
             "name may end in a space and `!=`, `<`, `<=`, `>` or `>=`.",
     .example = "[{k: \"a\", n: 1}, {k: \"a\", n: 5}].where(k: \"a\", \"n >\": 2)",
     .result = "[{\"k\":\"a\",\"n\":5}]"},
    {.name = "compact", .run = compact, .variant = false, .receivers = IS_LIST | IS_MAP,
     .help = "Without nulls.",
     .example = "[1, null, 2].compact()", .result = "[1,2]"},
    {.name = "compact_blank", .run = compact, .variant = true, .receivers = IS_LIST | IS_MAP,
     .help = "Without nulls, blank texts, and empty lists and maps. False stays.",
     .example = "{a: \"\", b: false, c: []}.compact_blank()", .result = "{\"b\":false}"},
    {.name = "flatten", .run = flatten, .receivers = IS_LIST, .parameters = {MAY_TAKE("depth", IS_INTEGER)},
     .help = "With the lists inside it opened, to any depth or the given one.",
     .example = "[1, [2, [3]]].flatten()", .result = "[1,2,3]"},
    {.name = "append", .alias = "push", .run = append, .receivers = IS_LIST, .parameters = {NEEDS("item", IS_ANY)},
     .help = "A new list with one more item.",
     .example = "[1].append([2])", .result = "[1,[2]]"},
    {.name = "each_slice", .alias = "chunk", .run = each_slice, .receivers = IS_LIST,
     .parameters = {NEEDS("size", IS_INTEGER)},
     .help = "Cut into lists of that size.",
     .example = "[1, 2, 3].each_slice(2)", .result = "[[1,2],[3]]"},
    {.name = "zip", .run = zip, .receivers = IS_LIST, .parameters = {NEEDS("other", IS_LIST)},
     .help = "Each item paired with the other's at the same index, or with null.",
     .example = "[\"a\", \"b\"].zip([1])", .result = "[[\"a\",1],[\"b\",null]]"},
    {.name = "format_map", .run = format_map, .receivers = IS_LIST, .parameters = {NEEDS("template", IS_TEXT)},
     .help = "A text for each item, with `%{field}` filled in.",
     .example = "[{n: 2, unit: \"kg\"}].format_map(\"%{n} %{unit}\")", .result = "[\"2 kg\"]"},
};
/* clang-format on */

const method_family LIST_METHODS = {"Lists", METHODS, COUNT_OF(METHODS)};
