/* incidents.h: turns many sightings of trouble into few alerts. Nothing here reads a clock.
 *
 * All sightings of one kind and subject are one incident, until there has been none for the rule's
 * `calm`. An incident is told once, together with all that open within `gather` of the first.
 */
#pragma once

#include "recipe/policy.h"

enum {
    INCIDENTS_MAX = 1000, /* For one rule. Past it, new ones wait for room. */
    SUBJECT_BYTES = 256,
    SIGHTING_BYTES = 1024
};

typedef struct sighting {
    alert_kind kind;
    const char *subject; /* A recipe, a group, a connection or a budget. */
    const char *message;
    int64_t job;    /* Or 0. */
    int64_t degree; /* A higher one than has been told is news again. */
} sighting;

typedef struct incident {
    alert_kind kind;
    char subject[SUBJECT_BYTES], message[SIGHTING_BYTES];
    int64_t job, count, degree;
    int64_t first_us, last_us;
    int64_t news_us; /* Since when it has waited to be told; 0 once it has been. */
    bool is_over;
} incident;

/* A zeroed one is empty. */
typedef struct incidents {
    incident *items;
    size_t count;
    bool has_changed; /* In a way worth saving. The owner clears it. */
} incidents;

void incidents_see(incidents *all, const sighting *seen, int64_t now_us);

/* Ends those that have calmed down. Call it after each round of sightings. */
void incidents_age(incidents *all, const alert_rule *rule, int64_t now_us);

/* The alert that is due, as {title, text, problems}; else null. */
value incidents_alert(const incidents *all, const alert_rule *rule, arena *mem,
                      const char *environment, int64_t now_us);
void incidents_mark_told(incidents *all);

value incidents_save(const incidents *all, arena *mem);
void incidents_restore(incidents *all, value saved, int64_t now_us);
void incidents_free(incidents *all);
