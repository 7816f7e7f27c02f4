/* Reads pcapng (draft-ietf-opsawg-pcapng). libpcap refuses a file whose interfaces differ in link
 * type or snapshot length, as those that mergecap joins do. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "tool/replay/datagram.h"

#define SV_PCAPNG_FIRST_BYTE 0x0a
#define SV_MAX_PCAPNG_BLOCK (16 << 20) /* bytes */
#define SV_MAX_PCAPNG_INTERFACES 4096

typedef struct SvPcapng SvPcapng;

/* Takes over `file`. */
SvPcapng *sv_pcapng_open(FILE *file);
void sv_pcapng_close(SvPcapng *reader);

/* The frame is valid until the next call. False at the end, or with a clause in `*damage`. */
bool sv_pcapng_next(SvPcapng *reader, SvFrame *frame, const char **damage);
