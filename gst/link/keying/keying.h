/* A way of keying turns credentials into three messages: dial, answer and confirm. The link carries
 * them, and knows nothing of their insides. */
#pragma once

#include "core/limits.h"
#include "core/text.h"
#include "link/keying/authorized.h"
#include "link/keying/noise.h"

#define SV_GREETING_SIZE 27 /* what the link has the dial and the answer carry */
#define SV_CODE_SIZE 4

typedef enum { SV_DIAL, SV_ANSWER, SV_CONFIRM } SvStep;

/* The values travel in refusals. */
typedef enum {
  SV_PROOF_OK = 0,
  SV_PROOF_GARBLED = 1, /* says nothing about who sent it */
  SV_PROOF_WRONG_SECRET = 2,
  SV_PROOF_NOT_AUTHORIZED = 3,
  SV_PROOF_BAD_SIGNATURE = 4,
  SV_PROOF_OTHER_PEER = 5,
  SV_PROOF_OTHER_CALLEE = 6, /* authorized, but not who was called; it travels as 3 */
  SV_PROOF_NOT_POST_QUANTUM = 7,
} SvProof;

/* Who a peer has proved to be. */
typedef struct {
  uint8_t key[SV_KEY_SIZE]; /* its public key or that key's hash; zeros under a shared secret */
  char name[SV_MAX_NAME + 1];
  uint8_t code[SV_CODE_SIZE]; /* the spoken code */
  bool listen_only;
} SvIdentity;

typedef struct SvKeying SvKeying;

typedef struct {
  const SvKeying *keying;
  uint8_t secret[SV_KEY_SIZE]; /* the key, or the passphrase's hash */
  SvKeyPair identity;
  SvRsaKey *rsa;
  SvAuthorized *authorized;
  SvAuthorized *listen_only;    /* a hub's second list */
  char callee[SV_MAX_NAME + 1]; /* the name of whoever may answer a dial; empty for any */
  bool pinned;                  /* there has been a link, with `last_peer`, and it was answered */
  SvIdentity last_peer;
} SvCredentials;

/* Plain data, like the Noise state in it. */
typedef struct {
  const SvCredentials *credentials;
  const SvRandom *random;
  SvNoise noise;
  uint8_t notes[4][SV_KEY_SIZE];     /* the keying's own, from one step to the next */
  uint8_t extra_secret[SV_KEY_SIZE]; /* goes into the link's keys beside Noise's */
  SvIdentity peer;
  bool familiar; /* at a responder: the dial claims to be from the last peer's instance */
} SvHandshake;

struct SvKeying {
  uint8_t id;
  const char *name; /* completes "keyed by ..." */
  const SvNoisePattern *pattern;
  size_t answer_size; /* a dial is padded to this, so that no answer is larger */
  bool needs_cookie;
  bool lists_peers;       /* in the authorized file */
  bool tells_peers_apart; /* each has a key of its own */
  bool guessable;         /* every handshake that is not confirmed may have been a guess */
  bool answer_proves;     /* and only "busy" can follow, so speech may leave with the confirm */

  /* `greeting` is NULL at the confirm. Reading a dial does no public-key work. */
  bool (*write)(SvHandshake *handshake, SvStep step, const uint8_t *greeting, SvWriter *out);
  SvProof (*read)(SvHandshake *handshake, SvStep step, SvReader *in, uint8_t *greeting);
};

extern const SvKeying sv_key_file_keying, sv_passphrase_keying, sv_identity_keying, sv_rsa_keying,
    sv_spoken_code_keying, sv_broadcast_keying;

const SvKeying *sv_keying_find(uint8_t id);

/* One Noise message whose payload is the greeting, if any, and then `more`. */
bool sv_handshake_write(SvHandshake *handshake, const uint8_t *greeting, const uint8_t *more,
                        size_t more_size, SvWriter *out);
bool sv_handshake_read(SvHandshake *handshake, SvReader *in, uint8_t *greeting, uint8_t *more,
                       size_t more_size);

/* Looks `identity->key` up, and fills in the rest. NULL if it is not authorized. */
const SvAuthorizedKey *sv_credentials_identify(const SvCredentials *credentials,
                                               SvIdentity *identity);
/* Names the peer, and says whether this end may talk to it. */
SvProof sv_handshake_authorize(SvHandshake *handshake, const uint8_t key[SV_KEY_SIZE]);

void sv_credentials_clear(SvCredentials *credentials);
