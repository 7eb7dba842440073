/* path.h: names for places in a run, as bytes that sort in input order.
 *
 * A step's path is its parent's, then which way through the parent (the branch of an `if`, the
 * round of a `while`, the position of a loop's item), then its place in that block. Paths are
 * stored, so their layout never changes.
 */
#pragma once

#include "plan/plan.h"

/* A loop keeps its round or its item's position in its state slot. */
static inline value slot_number(uint64_t number)
{
    return (value){.time_us = (int64_t)number};
}

static inline uint64_t slot_as_number(value slot)
{
    return (uint64_t)slot.time_us;
}

text path_of_step(arena *mem, const step *s, const value *slots);

/* The path of one item or round of the loop at `loop_path`. */
text path_of_item(arena *mem, text loop_path, uint64_t position);

/* Sorts after all items of the loop and before the step that follows it. */
text path_after_loop(arena *mem, text loop_path);

/* The position in the path of an item of the loop at `loop_path`. */
uint64_t path_position(text item_path, text loop_path);

/* The step that `path` names or is an item of; NULL if this plan has none there. */
const step *path_step(const plan *p, text path);

/* For people: the positions in `loop` and the loops around it, "2.17". */
const char *path_label(arena *mem, const step *loop, const value *slots);
