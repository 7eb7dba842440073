/* claim.c: one hash table holds each claimed key, and a summary of the claims on each resource and
 * each system, so checking a claim takes a few probes however many lanes came before. */
#include "engine/claim.h"

#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "value/map.h"

enum {
    FIRST_CAPACITY = 64,
    KEY_BYTES_MAX = 256
};

/* In a summary: the claims are not all on known keys of one field. */
#define FIELD_VARIOUS 0
/* In a system's summary, all claims on a part of it count as being of this one field. */
#define FIELD_PART 1

const claim_owner OWNER_ANYONE = &OWNER_ANYONE;

typedef struct mark {
    claim_owner owner; /* NULL if there is no such claim. */
    uint64_t field;
} mark;

struct claim_cell {
    uint64_t id;
    uint32_t epoch;
    mark read, write;
};

uint64_t name_hash(text name, uint64_t seed)
{
    return text_hash(name, seed) | 2;
}

/* Hashes what reads as a number by its significant digits and its scale, so that 7, 007, 7.0 and
 * 0.7e1 agree. */
static bool hash_as_number(text key, uint64_t seed, uint64_t *out)
{
    char digits[KEY_BYTES_MAX];
    size_t len = 0;
    size_t at = key.len > 0 && (key.ptr[0] == '+' || key.ptr[0] == '-');
    int64_t scale = 0;
    bool after_point = false;
    for (; at < key.len && (key.ptr[at] | ' ') != 'e'; at++) {
        char c = key.ptr[at];
        if (c == '.' && !after_point) {
            after_point = true;
        } else if (c < '0' || c > '9') {
            return false;
        } else if (len == 0 && c == '0') {
            scale -= after_point;
        } else {
            digits[len++] = c;
            scale += !after_point;
        }
    }
    int64_t exponent = 0;
    size_t exponent_at = at + 1 + (at + 1 < key.len && key.ptr[at + 1] == '+');
    if (at < key.len && (at == 0 || !text_to_int(text_slice(key, exponent_at, key.len), &exponent)))
        return false;
    while (len > 0 && digits[len - 1] == '0')
        len--;
    *out = name_hash((text){digits, len}, seed + (len ? (uint64_t)scale + (uint64_t)exponent : 0));
    return true;
}

static uint64_t hash_text_key(text key, uint64_t seed)
{
    key = text_trim(key);
    uint64_t hash = 0;
    if (key.len <= KEY_BYTES_MAX && hash_as_number(key, seed, &hash))
        return hash;
    hash = seed;
    for (size_t at = 0; at < key.len;) {
        UChar32 c = 0;
        U8_NEXT((const uint8_t *)key.ptr, at, key.len, c);
        c = c < 0x80 ? c | (c >= 'A' && c <= 'Z' ? ' ' : 0) : u_foldCase(c, U_FOLD_CASE_DEFAULT);
        hash = (hash ^ (uint32_t)c) * 0x100000001b3U;
        hash ^= hash >> 29;
    }
    return name_hash(TEXT(""), hash);
}

uint64_t key_hash(value key, uint64_t seed)
{
    char room[TIME_TEXT_BYTES];
    switch (key.kind) {
    case VALUE_LIST:
        for (size_t i = 0; i < key.len; i++)
            seed = key_hash(key.items[i], seed);
        return seed | 2;
    case VALUE_MAP:
        for (size_t i = 0; i < key.len; i++)
            seed += key_hash(map_item(key, i), 0);
        return seed | 2;
    case VALUE_BOOL:
        return hash_text_key(key.truth ? TEXT("1") : TEXT("0"), seed);
    case VALUE_TIME:
        return hash_text_key(time_format(key, room), seed);
    default:
        return hash_text_key(value_as_text(key), seed);
    }
}

uint64_t key_hash_exact(value key, uint64_t seed)
{
    for (size_t i = 0; i < list_count(key); i++)
        seed = key_hash_exact(key.items[i], seed);
    for (size_t i = 0; i < map_count(key); i++)
        seed = key_hash_exact(map_item(key, i), name_hash(map_key(key, i), seed));
    bool is_spelt = key.kind != VALUE_BOOL && key.kind != VALUE_TIME;
    return is_spelt ? name_hash(value_as_text(key), seed) : key_hash(key, seed);
}

static claim_cell *probe(const claim_table *table, uint64_t id)
{
    for (size_t at = id >> 8;; at++) {
        claim_cell *cell = &table->cells[at & (table->capacity - 1)];
        if (cell->epoch != table->epoch || cell->id == id)
            return cell;
    }
}

static void grow(claim_table *table)
{
    claim_table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    table->cells = heap_zeroed(table->capacity * sizeof *table->cells);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.cells[i].epoch == old.epoch)
            *probe(table, old.cells[i].id) = old.cells[i];
    free(old.cells);
}

void claim_table_clear(claim_table *table)
{
    table->count = 0;
    table->epoch++;
}

static void note(claim_table *table, uint64_t id, uint64_t field, bool writes, claim_owner owner)
{
    if (table->count * 2 >= table->capacity)
        grow(table);
    claim_cell *cell = probe(table, id);
    if (cell->epoch != table->epoch) {
        *cell = (claim_cell){.id = id, .epoch = table->epoch};
        table->count++;
    }
    mark *made = writes ? &cell->write : &cell->read;
    made->field = !made->owner || made->field == field ? field : FIELD_VARIOUS;
    made->owner = owner_merge(made->owner, owner);
}

/* A summary of only those claims that have `group` as their key in keyed loop number `level`. */
static uint64_t group_id(uint64_t id, size_t level, uint64_t group)
{
    return (id ^ group) * 0x9e3779b97f4a7c15U + ((level + 1) << 8);
}

static void summarise(claim_table *table, uint64_t id, uint64_t field, const claim *made,
                      claim_owner owner)
{
    note(table, id, field, made->writes, owner);
    for (size_t level = 0; level < table->group_count; level++)
        note(table, group_id(id, level, made->groups[level]), field, made->writes, owner);
}

void claim_table_add(claim_table *table, const claim *made, claim_owner owner)
{
    summarise(table, made->system, made->resource ? FIELD_PART : FIELD_VARIOUS, made, owner);
    if (made->resource)
        summarise(table, made->resource, made->field, made, owner);
    if (made->key)
        note(table, made->key, FIELD_VARIOUS, made->writes, owner);
}

static bool opposes(mark made, uint64_t field, claim_owner ally)
{
    return made.owner && made.owner != ally && (field == FIELD_VARIOUS || made.field != field);
}

static bool is_opposed(const claim_table *table, uint64_t id, uint64_t field, bool writes,
                       claim_owner ally)
{
    const claim_cell *cell = probe(table, id);
    return cell->epoch == table->epoch &&
           (opposes(cell->write, field, ally) || (writes && opposes(cell->read, field, ally)));
}

/* The user's `key:` rules out the claims that have another key in the same loop. */
static bool may_collide(const claim_table *table, uint64_t id, uint64_t field, const claim *wanted,
                        claim_owner ally)
{
    if (!is_opposed(table, id, field, wanted->writes, ally))
        return false;
    for (size_t level = 0; level < table->group_count; level++) {
        uint64_t group = wanted->groups[level];
        if (group && !is_opposed(table, group_id(id, level, group), field, wanted->writes, ally) &&
            !is_opposed(table, group_id(id, level, 0), field, wanted->writes, ally))
            return false;
    }
    return true;
}

conflict claim_table_check(const claim_table *table, const claim *wanted, claim_owner ally)
{
    if (table->count == 0)
        return CONFLICT_NONE;
    if (wanted->key && is_opposed(table, wanted->key, FIELD_VARIOUS, wanted->writes, ally))
        return CONFLICT_SAME_KEY;
    uint64_t extent = wanted->resource ? FIELD_PART : FIELD_VARIOUS;
    if (may_collide(table, wanted->system, extent, wanted, ally) ||
        (wanted->resource && may_collide(table, wanted->resource, wanted->field, wanted, ally)))
        return CONFLICT_UNKNOWN_KEY;
    return CONFLICT_NONE;
}

void claim_table_free(claim_table *table)
{
    free(table->cells);
}
