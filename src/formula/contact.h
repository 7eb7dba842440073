/* contact.h: one spelling for e-mail addresses and phone numbers. Only their form is checked. */
#pragma once

#include "base/text.h"

/* Lower case, without a display name or "mailto:". False unless it is one address. */
bool email_normalize(arena *mem, text written, text *out);

/* E.164, then ";ext=12" if it has an extension. `country` is like "GB", or empty if the number
 * must carry its own code. */
status phone_normalize(arena *mem, text written, text country, text *out, error *err);
