/* Handshakes that fail, and what each end's user is told. A refusal is not authenticated, so all
 * that it can cause is a notice. */
#pragma once

#include "link/handshake/handshake.h"

void sv_send_refusal(SvLocal *local, const SvRoute *to, uint32_t index, SvProof reason);

void sv_name_mismatch(const SvLocal *local, SvNotifier *notifier, const SvHeader *header,
                      const SvRoute *from, SvTime now);
void sv_name_own_refusal(const SvLocal *local, SvNotifier *notifier, SvProof reason,
                         const SvIdentity *peer, const SvRoute *from, SvTime now);
void sv_name_peer_refusal(const SvLocal *local, SvNotifier *notifier, uint8_t reason,
                          const SvRoute *from, SvTime now);
/* The verdict was "busy". */
void sv_name_cause(const SvLocal *local, SvNotifier *notifier, uint8_t cause, const SvRoute *from,
                   SvTime now);
