/* The keys and the paths of one link, from its handshake until it is replaced or lost. */
#pragma once

#include "link/handshake/handshake.h"
#include "link/path/paths.h"
#include "link/repair/bundle.h"
#include "link/session/beacons.h"
#include "link/session/cells.h"
#include "link/session/message.h"
#include "link/session/punching.h"

struct SvSession {
  SvLocal *local;
  SvNotifier *notifier;
  bool initiator;
  uint8_t id[SV_SESSION_ID_SIZE];
  SvGreeting greeting;
  SvIdentity peer;
  SvPaths paths;
  SvBeacons beacons;
  SvPunching punching;
  SvTime started; /* when its streams could start */
  SvTime last_sent;

  uint8_t link_key[SV_KEY_SIZE];
  /* Epoch 0 by direction and stream, each wiped as it is taken. They do not follow from the link
   * key, which stays in memory. */
  uint8_t first_secrets[2][SV_MAX_STREAMS][SV_KEY_SIZE];
  uint32_t link_ids[2];
  uint8_t bundle_keys[2][SV_BUNDLE_KEY_SIZE];
  SvControlKey sealing_key, opening_key;
  uint64_t counter;
  SvReplayWindow window;

  SvCellPacker packer;
  SvCellUnpacker unpacker;
  SvTime next_cell;
};

SvSession *sv_session_new(SvLocal *local, SvNotifier *notifier, const SvAgreement *agreement,
                          SvTime now);
void sv_session_free(SvSession *session);
/* Makes the link key and every media key depend on `secret`. No stream may have started. */
void sv_session_mix(SvSession *session, const uint8_t secret[SV_KEY_SIZE], SvTime now);

/* By every path that carries, as is media. */
void sv_session_send(SvSession *session, const SvMessage *message, SvTime now);
/* By one route, and never in a cell. Returns the datagram in the outbox. */
SvDatagram *sv_session_send_by(SvSession *session, const SvRoute *to, const SvMessage *message);
/* A sealed packet. False if it has nowhere to go, or the masquerade has no room for it. */
bool sv_session_send_media(SvSession *session, const uint8_t *data, size_t size, int traffic_class,
                           SvTime now);
/* How many bytes of media can go without holding up what follows, or SIZE_MAX. */
size_t sv_session_media_room(const SvSession *session);
const uint8_t *sv_session_bundle_key(const SvSession *session, bool sending);
/* Sends the heartbeat or the cell that is due. */
SvTime sv_session_tick(SvSession *session, SvTime now);
void sv_session_say_bye(SvSession *session, SvCause cause, SvTime now);

/* A cheap guess whether a control datagram is one of this session's latest. */
bool sv_session_may_open(const SvSession *session, const uint8_t *datagram, size_t size);
/* The size of the message, or 0. Only the `newest` shows that its sender is still there. One that
 * comes by a new route earns a challenge. */
size_t sv_session_open(SvSession *session, const SvRoute *from, const uint8_t *datagram,
                       size_t size, uint8_t message[SV_MAX_MESSAGE], bool *newest, SvTime now);
void sv_session_take_challenge(SvSession *session, const SvRoute *from, const uint8_t *nonce);
void sv_session_take_proof(SvSession *session, const SvRoute *from, const uint8_t *nonce,
                           SvTime now);

/* Each fills an epoch's secret, and returns its link id. `shares` are the sender's and then the
 * receiver's. */
uint32_t sv_session_first_epoch(SvSession *session, bool sending, int stream,
                                uint8_t secret[SV_KEY_SIZE]);
uint32_t sv_session_next_epoch(const SvSession *session, bool sending, int stream, uint64_t number,
                               const uint8_t shared[SV_KEY_SIZE], const uint8_t *const shares[2],
                               uint8_t secret[SV_KEY_SIZE]);
