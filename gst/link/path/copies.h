/* The latest datagrams that were taken, so that their copies from other paths are known for what
 * they are: no attack and no repair, but a sign that those paths live. */
#pragma once

#include "core/secret.h"

typedef struct SvCopies SvCopies;

SvCopies *sv_copies_new(const SvRandom *random);
void sv_copies_free(SvCopies *copies);

uint64_t sv_copies_digest(const SvCopies *copies, const uint8_t *data, size_t size);
/* A bit for each path by which it has come, or NULL if it is new. */
uint8_t *sv_copies_find(SvCopies *copies, uint64_t digest);
void sv_copies_add(SvCopies *copies, uint64_t digest, uint8_t paths);
