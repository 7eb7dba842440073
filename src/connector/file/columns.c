/* columns.c: columns are joined by name, as loosely as a formula names them. */
#include "connector/file/columns.h"

#include "value/map.h"

static size_t append(column_union *all, text name, text loose_name)
{
    size_t *place = arena_copy(all->mem, &all->count, sizeof all->count);
    arena_push(all->mem, all->names, all->count, value_text(text_copy(all->mem, name)));
    *dict_slot(&all->exact, all->mem, name) = place;
    void **loose = dict_slot(&all->loose, all->mem, loose_name);
    *loose = *loose ? *loose : place;
    return *place;
}

size_t *column_union_add(column_union *all, arena *mem, const shape *file_columns)
{
    size_t count = file_columns->count;
    size_t *places = arena_array(mem, size_t, count);
    bool *taken = arena_array(mem, bool, all->count + count);
    /* Exact names go first, for a file that has both "Name" and "name". */
    for (size_t i = 0; i < count; i++) {
        const size_t *place = dict_get(&all->exact, file_columns->keys[i]);
        places[i] = place ? *place : TEXT_ABSENT;
        if (place)
            taken[*place] = true;
    }
    for (size_t i = 0; i < count; i++) {
        if (places[i] != TEXT_ABSENT)
            continue;
        const size_t *place = dict_get(&all->loose, file_columns->loose_keys[i]);
        places[i] = place && !taken[*place]
                        ? *place
                        : append(all, file_columns->keys[i], file_columns->loose_keys[i]);
        taken[places[i]] = true;
    }
    return places;
}

value columns_added(arena *mem, value parameters, const char *origin)
{
    map_builder added = {.mem = mem};
    map_put_all(&added, parameters);
    if (origin) {
        map_put(&added, TEXT("_file"), value_string(origin));
        map_put(&added, TEXT("_line"), VALUE_NIL);
    }
    return map_finish(&added);
}

static value added_item(const reshaping *how, arena *mem, size_t index, const source_item *item)
{
    bool is_line = how->adds_line && index + 1 == how->added.len;
    return is_line ? value_int(mem, (int64_t)item->position) : map_item(how->added, index);
}

static void reshape_row(const reshaping *how, arena *mem, source_item *item)
{
    value *cells = NULL;
    value row = map_make(mem, how->columns, &cells);
    memset(cells, 0, row.len * sizeof(value));
    for (size_t i = 0; i < item->value.len; i++)
        cells[how->places[i]] = map_item(item->value, i);
    for (size_t i = 0; i < how->added.len; i++)
        cells[row.len - how->added.len + i] = added_item(how, mem, i, item);
    item->value = row;
}

void columns_reshape(const reshaping *how, arena *mem, source_item *item)
{
    if (item->problem)
        return;
    if (how->columns) {
        reshape_row(how, mem, item);
        return;
    }
    map_builder record = {.mem = mem};
    if (item->value.kind == VALUE_MAP)
        map_put_all(&record, item->value);
    else
        map_put(&record, TEXT("value"), item->value);
    for (size_t i = 0; i < how->added.len; i++) {
        size_t count_before = record.count;
        map_put(&record, map_key(how->added, i), added_item(how, mem, i, item));
        if (record.count == count_before) {
            item->problem = string_format(
                mem, "the record already has \"%.*s\"; give the path's parameter another name",
                TEXT_ARGS(map_key(how->added, i)));
            return;
        }
    }
    item->value = map_finish(&record);
}
