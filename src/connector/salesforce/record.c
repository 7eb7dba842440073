/* record.c: a user's values in the types that an object's fields want. */
#include "connector/salesforce/record.h"

#include <stdlib.h>
#include <unicode/ucasemap.h>

#include "base/limits.h"
#include "connector/salesforce/scalar.h"
#include "format/json.h"
#include "value/map.h"

static bool read_bool(text word, value *out)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (text_equal_nocase(word, text_of(WORDS[i]))) {
            *out = value_bool(i % 2 == 1);
            return true;
        }
    }
    return false;
}

static bool read_number(text digits, value *out)
{
    if (text_starts_with(digits, TEXT("+")))
        digits = text_slice(digits, 1, digits.len);
    while (digits.len > 1 && digits.ptr[0] == '0' && digits.ptr[1] >= '0' && digits.ptr[1] <= '9')
        digits = text_slice(digits, 1, digits.len);
    *out = value_number(digits);
    return number_is_valid(digits);
}

static bool join_choices(arena *mem, value choices, value *out)
{
    buf joined = buf_make(LIMIT_RECORD_BYTES);
    bool fits = true;
    for (size_t i = 0; i < choices.len; i++) {
        text choice = {0};
        fits = fits && value_scalar_text(mem, choices.items[i], &choice) &&
               text_find(choice, TEXT(";")) == TEXT_ABSENT;
        buf_format(&joined, "%s%.*s", i ? ";" : "", TEXT_ARGS(choice));
    }
    fits = fits && !buf_failed(&joined);
    text all = buf_take(&joined, mem);
    *out = all.len ? value_text(all) : VALUE_NIL;
    return fits;
}

/* Gives what was wanted if `given` is not that, else NULL. */
static const char *convert(arena *mem, sf_type type, value given, value *out)
{
    if (type == SF_CHOICES && given.kind == VALUE_LIST)
        return join_choices(mem, given, out) ? NULL : "a list of texts without semicolons";
    text spelled = {0};
    if (!value_scalar_text(mem, given, &spelled))
        return "a single value";
    text trimmed = type == SF_TEXT ? spelled : text_trim(spelled);
    *out = trimmed.len ? value_text(trimmed) : VALUE_NIL; /* Salesforce stores "" as null. */
    if (trimmed.len == 0)
        return NULL;
    switch (type) {
    case SF_ID:
        if (!sf_id_widen(mem, trimmed, &spelled))
            return "an id of 15 or 18 characters";
        *out = value_text(spelled);
        return NULL;
    case SF_NUMBER:
        return read_number(trimmed, out) ? NULL : "a number such as 1234.5";
    case SF_BOOL:
        return read_bool(trimmed, out) ? NULL : "true or false";
    case SF_DATE:
    case SF_DATETIME:
        if (!sf_time_read(given, out))
            return "a time, or text such as 2026-03-01 or 2026-03-01T09:30:00Z (see to_time)";
        if (type == SF_DATE)
            sf_time_read(value_text(sf_date_text(mem, *out)), out);
        out->flags = type == SF_DATE ? VALUE_DATE_ONLY : 0;
        return NULL;
    default:
        return NULL;
    }
}

status sf_value_convert(arena *mem, const sf_field *field, value given, value *out, error *err)
{
    const char *wanted = convert(mem, field->type, given, out);
    if (!wanted)
        return STATUS_OK;
    error_format(err, STATUS_INVALID, "%s takes %s, not %s", field->name, wanted,
                 json_excerpt(mem, given, 80));
    error_code(err, field->type == SF_ID ? "MALFORMED_ID" : "INVALID_TYPE_ON_FIELD_IN_RECORD");
    return STATUS_INVALID;
}

const sf_field *sf_parent_entry(arena *mem, const sf_object *object, text name, value *item)
{
    if (sf_field_find(object, name))
        return NULL;
    const sf_field *reference = sf_relationship_find(object, text_cut(&name, '.'));
    if (reference && name.len)
        *item = map_with(mem, map_empty(), name, *item);
    return reference;
}

/* A parent with a blank key is no parent, so that clears the reference. */
static status put_parent(map_builder *record, const sf_field *reference, value parent, error *err)
{
    size_t key_count = 0;
    bool is_blank = parent.kind == VALUE_NULL;
    for (size_t i = 0; i < map_count(parent); i++) {
        text key = {0};
        if (value_scalar_text(record->mem, map_item(parent, i), &key)) {
            key_count++;
            is_blank = key.len == 0;
        }
    }
    if (parent.kind != VALUE_NULL && key_count != 1)
        return error_set(err, STATUS_INVALID,
                         "%.*s takes one external id of the parent, as in {Ext__c: A-1}; to give "
                         "its Id, set %s",
                         TEXT_ARGS(reference->relationship), reference->name);
    if (is_blank)
        map_put(record, text_of(reference->name), VALUE_NIL);
    else
        map_put(record, reference->relationship, parent);
    return STATUS_OK;
}

static status put_field(map_builder *record, const sf_object *object, text name, value item,
                        error *err)
{
    const sf_field *field = NULL;
    TRY(sf_field_need(object, name, &field, err));
    TRY(sf_value_convert(record->mem, field, item, &item, err));
    if (item.kind == VALUE_TIME)
        item = value_text(field->type == SF_DATE ? sf_date_text(record->mem, item)
                                                 : sf_datetime_text(record->mem, item));
    map_put(record, text_of(field->name), item);
    return STATUS_OK;
}

status sf_record_convert(arena *mem, const sf_object *object, value given, value *out, error *err)
{
    map_builder record = {.mem = mem};
    for (size_t i = 0; i < map_count(given); i++) {
        text name = map_key(given, i);
        value item = map_item(given, i);
        const sf_field *reference = sf_parent_entry(mem, object, name, &item);
        TRY(reference ? put_parent(&record, reference, item, err)
                      : put_field(&record, object, name, item, err));
        if (record.count != i + 1)
            return error_set(err, STATUS_INVALID, "the record sets %.*s twice; remove one",
                             TEXT_ARGS(name));
    }
    *out = map_finish(&record);
    return STATUS_OK;
}

static text fold_case(arena *mem, text utf8)
{
    UErrorCode problem = U_ZERO_ERROR;
    UCaseMap *map = ucasemap_open("", 0, &problem);
    int32_t room = (int32_t)utf8.len * 3; /* The most that folding can grow. */
    char *folded = arena_alloc(mem, (size_t)room + 1);
    int32_t len =
        ucasemap_utf8FoldCase(map, folded, room + 1, utf8.ptr, (int32_t)utf8.len, &problem);
    ucasemap_close(map);
    return U_SUCCESS(problem) ? (text){folded, (size_t)len} : utf8;
}

text sf_match_key(arena *mem, const sf_field *field, value converted)
{
    text spelled = TEXT("");
    value_scalar_text(mem, converted, &spelled);
    switch (converted.kind) {
    case VALUE_NUMBER: /* Fields hold 18 digits, and a long double as many. */
        return text_of(string_format(mem, "%.18Lg", strtold(text_string(mem, spelled), NULL)));
    case VALUE_TIME:
        return sf_datetime_text(mem, converted);
    case VALUE_TEXT:
        return field->keeps_case ? spelled : fold_case(mem, spelled);
    default:
        return spelled;
    }
}

static touch touch_of(footprint *touches, text resource, text field, value key, bool writes)
{
    if (key.kind == VALUE_TEXT)
        key = value_text(fold_case(touches->mem, value_as_text(key)));
    return (touch){resource, text_lower(touches->mem, field), key, .writes = writes};
}

void sf_touch_key(footprint *touches, text resource, text field, value key, bool writes)
{
    touches->add(touches, touch_of(touches, resource, field, key, writes));
}

/* A key that is unknown or wrong is left as it is. */
static value normalise(arena *mem, sf_type type, value key)
{
    value converted = VALUE_NIL;
    if (value_has_unknown(key) || convert(mem, type, key, &converted))
        return key;
    return converted.kind == VALUE_TIME ? value_text(sf_datetime_text(mem, converted)) : converted;
}

void sf_touch(footprint *touches, const sf_object *object, const sf_field *field, value key,
              bool writes)
{
    key = normalise(touches->mem, field->type, key);
    touch touched = touch_of(touches, text_of(object->name), text_of(field->name), key, writes);
    if (field->keeps_case)
        touched.identity = key;
    touches->add(touches, touched);
}

void sf_touch_existence(footprint *touches, text object, value id, bool ends_it)
{
    const char *resource = string_format(touches->mem, "the existence of %.*s", TEXT_ARGS(object));
    sf_touch_key(touches, text_of(resource), TEXT("Id"), normalise(touches->mem, SF_ID, id),
                 ends_it);
}
