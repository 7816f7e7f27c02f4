/* Opens the sealed packets among a capture's datagrams, each once, however many copies came.
 * It takes repairs as the receiver did. */
#pragma once

#include "tool/replay/datagram.h"
#include "tool/replay/key_log.h"

typedef struct SvOpener SvOpener;

SvOpener *sv_opener_new(const SvKeyLog *keys);
void sv_opener_free(SvOpener *opener);

void sv_opener_take(SvOpener *opener, const SvCaptured *datagram);
/* What the datagrams have yielded. It is valid until the next call. All packets of one link and
 * direction have the addresses of its first, whichever path they took. */
bool sv_opener_next(SvOpener *opener, SvCaptured *packet);
