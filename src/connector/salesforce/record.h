/* record.h: a user's values in the types that an object's fields want. All of it is pure. */
#pragma once

#include "connector/salesforce/schema.h"

/* Gives text, a number, a boolean, a time or null. One value of the wrong type would fail a whole
 * call, so it is refused here, for its record alone. */
status sf_value_convert(arena *mem, const sf_field *field, value given, value *out, error *err);

/* A record to write: names in Salesforce's spelling, values converted, times as text, and each
 * parent that is named by a key as a map of that one key. */
status sf_record_convert(arena *mem, const sf_object *object, value given, value *out, error *err);

/* Equal for two converted values if Salesforce takes them as the same. */
text sf_match_key(arena *mem, const sf_field *field, value converted);

/* The reference behind an entry that names a parent by its key, as `Account: {Ext__c: A-1}` or
 * `Account.Ext__c: A-1` do, with the second form turned into the first in `*item`. Else NULL. */
const sf_field *sf_parent_entry(arena *mem, const sf_object *object, text name, value *item);

/* Says that an item reads or writes the record whose `field` holds `key`. */
void sf_touch(footprint *touches, const sf_object *object, const sf_field *field, value key,
              bool writes);
void sf_touch_key(footprint *touches, text resource, text field, value key, bool writes);

/* To refer to a record by its Id needs only that it exists, which nothing but a delete or a merge
 * changes. Kept apart from the record's contents, such references do not wait for its updates. */
void sf_touch_existence(footprint *touches, text object, value id, bool ends_it);
