/* What a mistyped name was meant to be. */
#pragma once

/* " Did you mean PREFIXname?" for the nearest of the NULL-ended `names`, or "" if none is near. */
char *sv_suggest(const char *typed, const char *const *names, const char *prefix);
