/* outlook.h: turns what a lane is about to do, and may do later, into claims. */
#pragma once

#include "engine/lane.h"

/* These fill the lane's outlook; the first also gives its request a key. */
void outlook_at_action(lane *l);
void outlook_at_loop(lane *l);

/* The claim of the write that the lane is at, if it has a key; else NULL. */
const claim *outlook_own_write(const lane *l);

/* Notes in the record the keys that the lane would have written from `s` on. */
void outlook_note_open_keys(lane *l, const step *s);
