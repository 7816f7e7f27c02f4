/* Which of the authorized peers a caller means. */
#pragma once

#include "link/keying/keying.h"

/* Whether the holder of `key` may answer a dial. With no `callee`, the file must hold one peer. */
bool sv_credentials_is_callee(const SvCredentials *credentials, const uint8_t key[SV_KEY_SIZE]);

/* Fails, with a sentence that lists the names, unless some key is the callee's. An empty file
 * passes. */
bool sv_credentials_check_callee(const SvCredentials *credentials, GError **error);
