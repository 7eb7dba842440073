/* profile.h: shows what `galley run --profile` measured. */
#pragma once

#include "engine/engine.h"

value profile_json(arena *mem, const recipe *loaded, profile *measured);
void profile_print(arena *mem, const recipe *loaded, profile *measured);
