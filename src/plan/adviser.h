/* adviser.h: what the rules of advice share. */
#pragma once

#include "plan/advice.h"
#include "plan/estimate.h"

typedef struct adviser {
    arena *mem;
    workspace *space;
    const recipe *recipe;
    const plan *plan;
    const volume *past;
    explanation told;
    estimate reference;
    const step_price **prices; /* By step index; NULL for a step that costs no task. */
    advice_list out;
} adviser;

/* Starts a finding at a step. */
advice advice_at(const adviser *a, advice_rule rule, const step *s, const char *message);

/* Where it has a fix, the saving is measured on the fixed recipe instead. */
void adviser_add(adviser *a, advice found);

/* All that the step costs in the reference job. */
saving adviser_cost_of(const adviser *a, const step *s);

bool adviser_writes(const adviser *a, const step *s);
bool adviser_owns(const adviser *a, const step *s); /* It is not in a called recipe. */
bool step_reads_slot(const step *s, uint32_t slot);

void advise_on_step(adviser *a, const step *s);
void advise_on_trigger(adviser *a);

/* Edits to the steps of a recipe. Each adds nothing where the layout does not allow it. */
void mend_remove_step(yaml_edit *edit, const step *s);
void mend_remove_entry(yaml_edit *edit, const yaml_node *map, const char *key);
void mend_add_entry(yaml_edit *edit, const yaml_node *map, const char *entry);
void mend_hoist(yaml_edit *edit, const step *s);  /* To before its loop. */
void mend_unwrap(yaml_edit *edit, const step *s); /* Leaves only an `if`'s `then`. */
void mend_merge_sets(yaml_edit *edit, const step *first, size_t count);

/* Writes `with` for each use of the name in the formulas under `node`. */
void mend_rename(yaml_edit *edit, const yaml_node *node, text name, const char *with);
