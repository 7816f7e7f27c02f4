/* Reads the UDP datagrams of a pcap or pcapng file. */
#pragma once

#include <stdio.h>

#include "tool/replay/datagram.h"
#include "tool/replay/key_log.h"

typedef struct SvCapture SvCapture;

/* Takes over `file`, which may come from fmemopen. With `keys`, which must outlive it, it gives the
 * packets that they open, and nothing else. */
SvCapture *sv_capture_open(FILE *file, const SvKeyLog *keys, GError **error);
void sv_capture_close(SvCapture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvCapture, sv_capture_close)

/* The datagram is valid until the next call. False at the end, or where the file is damaged. */
bool sv_capture_next(SvCapture *capture, SvCaptured *datagram);

/* What has been met so far. */
typedef struct {
  const char *damage; /* why reading stopped before the end, or NULL */
  bool clipped;       /* it kept only the start of some frame */
  bool has_own_call;  /* there are sealed control messages of this project's */
  char skipped[80];   /* a layer that may hide datagrams, or "" */
} SvCaptureNotes;

const SvCaptureNotes *sv_capture_notes(const SvCapture *capture);
