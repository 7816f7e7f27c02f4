#include "link/handshake/refusals.h"

#include "link/keying/callee.h"
#include "link/keying/key_text.h"
#include "link/quantum/kem.h"
#include "link/quantum/policy.h"

void sv_send_refusal(SvLocal *local, const SvRoute *to, uint32_t index, SvProof reason) {
  uint8_t bytes[SV_HEADER_SIZE + 1];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_header_write(local, SV_DATAGRAM_REFUSAL, index, &out);
  /* A stranger is not to learn which keys are authorized. */
  bool unwelcome = reason == SV_PROOF_BAD_SIGNATURE || reason == SV_PROOF_OTHER_CALLEE;
  sv_write8(&out, unwelcome ? SV_PROOF_NOT_AUTHORIZED : reason);
  sv_outbox_send(&local->outbox, to, &out);
}

static void name_wrong_secret(const SvLocal *local, SvNotifier *notifier, const char *who,
                              SvTime now) {
  if (local->credentials->keying == &sv_passphrase_keying)
    sv_notify(notifier, SV_NOTICE_WRONG_KEY, now,
              "%s has the wrong passphrase. Both ends need the same one.", who);
  else
    sv_notify(notifier, SV_NOTICE_WRONG_KEY, now,
              "Refused %s: it has the wrong key. Both ends need a copy of the same key file.", who);
}

static void name_other_callee(const SvCredentials *credentials, SvNotifier *notifier,
                              const SvIdentity *peer, const char *who, SvTime now) {
  g_autoptr(GError) error = NULL;
  if (!sv_credentials_check_callee(credentials, &error))
    sv_notify(notifier, SV_NOTICE_OTHER_CALLEE, now, "Refused %s. %s", who, error->message);
  else
    sv_notify(notifier, SV_NOTICE_OTHER_CALLEE, now,
              "Refused %s: %s answers there, and this end is calling %s. Check peer and callee.",
              who, peer->name[0] ? peer->name : "a key without a name", credentials->callee);
}

static void name_classical_peer(const SvLocal *local, SvNotifier *notifier, const char *who,
                                SvTime now) {
  sv_notify(
      notifier, SV_NOTICE_NOT_POST_QUANTUM, now,
      "Refused %s: it offers no post-quantum exchange, %s. It needs a build with " SV_KEM_LIBRARY
      ", and post-quantum=auto.",
      who,
      local->settings.post_quantum == SV_POST_QUANTUM_REQUIRED
          ? "and this end has post-quantum=required"
          : "though it did earlier. If that is meant, restart this end");
}

static void name_classical_self(SvNotifier *notifier, const char *who, SvTime now) {
  sv_notify(notifier, SV_NOTICE_NOT_POST_QUANTUM, now,
            "%s demands a post-quantum exchange, and %s.", who,
            sv_kem_is_built() ? "this end has post-quantum=off. Leave that unset"
                              : "this build has none. Build it with " SV_KEM_LIBRARY);
}

void sv_name_own_refusal(const SvLocal *local, SvNotifier *notifier, SvProof reason,
                         const SvIdentity *peer, const SvRoute *from, SvTime now) {
  SvAddressText who = sv_route_text(from);
  if (reason == SV_PROOF_WRONG_SECRET)
    name_wrong_secret(local, notifier, who.text, now);
  else if (reason == SV_PROOF_NOT_AUTHORIZED)
    sv_notify(notifier, SV_NOTICE_NOT_AUTHORIZED, now,
              "Refused %s: its key (%s) is not in the authorized file.", who.text,
              sv_key_text(local->credentials->rsa ? "RSA " : SV_PUBLIC_PREFIX, peer->key).text);
  else if (reason == SV_PROOF_OTHER_CALLEE)
    name_other_callee(local->credentials, notifier, peer, who.text, now);
  else if (reason == SV_PROOF_NOT_POST_QUANTUM)
    name_classical_peer(local, notifier, who.text, now);
  else if (reason == SV_PROOF_BAD_SIGNATURE)
    sv_notify(notifier, SV_NOTICE_BAD_SIGNATURE, now,
              "Refused %s: its signature failed. It does not hold the private key that it claims.",
              who.text);
  else if (reason == SV_PROOF_OTHER_PEER)
    sv_notify(notifier, SV_NOTICE_OTHER_PEER, now,
              "Refused %s: it is not the peer whose code was shown. To take a new peer, restart "
              "this end and compare the new code.",
              who.text);
}

void sv_name_peer_refusal(const SvLocal *local, SvNotifier *notifier, uint8_t reason,
                          const SvRoute *from, SvTime now) {
  SvAddressText who = sv_route_text(from);
  if (reason == SV_PROOF_WRONG_SECRET)
    name_wrong_secret(local, notifier, who.text, now);
  else if (reason == SV_PROOF_NOT_POST_QUANTUM && !sv_quantum_is_offered(local))
    name_classical_self(notifier, who.text, now);
  else if (reason == SV_PROOF_NOT_AUTHORIZED || reason == SV_PROOF_BAD_SIGNATURE)
    sv_notify(notifier, SV_NOTICE_NOT_AUTHORIZED, now,
              "%s says that this end's key is not in its authorized file, or not the one that it "
              "is calling. Add there what 'securevoice pubkey' prints here.",
              who.text);
  else if (reason == SV_PROOF_OTHER_PEER)
    sv_notify(notifier, SV_NOTICE_OTHER_PEER, now,
              "%s says that it is pinned to an earlier peer. Restart it, and compare the new code.",
              who.text);
}

void sv_name_mismatch(const SvLocal *local, SvNotifier *notifier, const SvHeader *header,
                      const SvRoute *from, SvTime now) {
  const SvKeying *own = local->credentials->keying, *other = sv_keying_find(header->keying);
  if (header->version != SV_PROTOCOL_VERSION)
    sv_notify(notifier, SV_NOTICE_OTHER_VERSION, now,
              "%s speaks version %u of the protocol, and this end version %u. Upgrade the older "
              "one.",
              sv_route_text(from).text, header->version, SV_PROTOCOL_VERSION);
  else if (other != own)
    sv_notify(notifier, SV_NOTICE_OTHER_KEYING, now,
              "%s is keyed by %s, and this end by %s. Use the same way of keying at both ends.",
              sv_route_text(from).text, other ? other->name : "something unknown", own->name);
  else
    sv_notify(notifier, SV_NOTICE_OTHER_CIPHER, now,
              "%s has another control-cipher than this end. Set the same at both ends.",
              sv_route_text(from).text);
}

void sv_name_cause(const SvLocal *local, SvNotifier *notifier, uint8_t cause, const SvRoute *from,
                   SvTime now) {
  SvAddressText who = sv_route_text(from);
  if (cause == SV_CAUSE_FULL)
    sv_notify(notifier, SV_NOTICE_FULL, now, "The hub at %s is full. Still dialling.", who.text);
  else if (cause == SV_CAUSE_NOT_POST_QUANTUM && !sv_quantum_is_offered(local))
    name_classical_self(notifier, who.text, now);
  else if (cause == SV_CAUSE_KICKED)
    sv_notify(notifier, SV_NOTICE_BARRED, now,
              "%s has sent this end away, and refuses it until it is restarted.", who.text);
  else if (cause == SV_CAUSE_REPLACED)
    sv_notify(notifier, SV_NOTICE_BARRED, now,
              "Another machine is on the hub at %s with this end's identity. Give each its own. "
              "Still dialling.",
              who.text);
  else
    sv_notify(notifier, SV_NOTICE_BUSY, now, "%s is busy with another peer. Still dialling.",
              who.text);
}
