/* A cipher is a const descriptor. Its row in table.c makes a pair of elements, with a property for
 * each option. The link owns keys, counters and replay windows; a cipher only frames one packet. */
#pragma once

#include <glib.h>

#include "core/limits.h"
#include "core/secret.h"

#define SV_MAX_OPTIONS 4

/* What a packet says of itself in the clear. */
typedef struct {
  uint8_t stream;
  uint8_t epoch;  /* modulo SV_MAX_EPOCHS */
  uint32_t index; /* below SV_MAX_EPOCH_PACKETS. It rises by one and never repeats under a key,
                   * but an epoch's first packet may have any index. */
  /* For a cipher that pads. It goes into the nonce and not on the wire, so it costs no byte and
   * tells nobody. The opener must try both. */
  bool padded;
} SvLabel;

/* Sealed and opened in place: the cipher moves `data` and changes `size`. */
typedef struct {
  uint8_t *data;
  size_t size;
} SvPacket;

typedef struct {
  int value;
  const char *name, *blurb;
} SvChoice;

/* One of `choices`, which ends with a NULL name, or else a number from `least` to `most`. */
typedef struct {
  const char *name, *blurb;
  int fallback, least, most;
  const SvChoice *choices;
} SvOption;

typedef struct SvCipher SvCipher;

/* A cipher with its settings, in the order of its options. Both ends must have the same. */
typedef struct {
  const SvCipher *cipher;
  int settings[SV_MAX_OPTIONS];
} SvSuite;

/* All that one direction of one stream has in one epoch. Nothing here outlives `start`. */
typedef struct {
  const SvSuite *suite;
  const uint8_t *key; /* SV_KEY_SIZE bytes, used nowhere else; sv_expand makes more */
  uint8_t stream;
  uint64_t epoch;
  uint32_t link_id; /* the same at both ends, random for each link and direction, and not secret */
  const char *caps; /* of the plain packets, as text */
  bool sealing;
  const SvRandom *random; /* this one lasts as long as the state */
} SvKeyContext;

typedef enum {
  SV_CIPHER_OK,
  SV_CIPHER_MALFORMED, /* not this framing's kind of packet, or too large for it */
  SV_CIPHER_FORGED,
  SV_CIPHER_REPLAYED,  /* only from a cipher that is `unnumbered` */
  SV_CIPHER_NEEDS_KEY, /* sealing only: untouched, and wants a new epoch first */
} SvCipherResult;

struct SvCipher {
  const char *name;       /* "boat" makes boatenc and boatdec */
  const char *summary;    /* completes "Seals packets with ..." */
  const char *media_type; /* of sealed packets */
  const char *missing;    /* if set, the sentence that says what this build lacks */
  SvOption options[SV_MAX_OPTIONS];
  size_t head_room, tail_room; /* writable bytes that `seal` needs around the packet */
  size_t state_size;
  bool pads;       /* it hides the whole packet, so audio can be padded inside it */
  bool unnumbered; /* its packets carry no index, so it keeps a replay window of its own */

  /* A sentence that names the weakness and what to use instead, or NULL. Optional. */
  const char *(*weakness)(const SvSuite *suite);
  /* Optional: a cipher without it always does. */
  bool (*authenticates)(const SvSuite *suite);
  /* The DSCP that the IP header around a sealed packet should have. Optional. */
  int (*dscp)(const SvSuite *suite);

  /* The state starts as zeros, aligned as by malloc, and is wiped after `stop`, which is optional.
   */
  bool (*start)(void *state, const SvKeyContext *context);
  void (*stop)(void *state);
  /* Appends " name=value" fields to the key log's line, for tools that want them. Optional. */
  void (*log_keys)(const SvKeyContext *context, GString *line);

  SvCipherResult (*seal)(void *state, SvLabel label, SvPacket *packet);
  bool (*read_label)(const SvSuite *suite, const uint8_t *data, size_t size, SvLabel *label);
  /* Follows a good `read_label`. A packet that fails must leave the state as it was. */
  SvCipherResult (*open)(void *state, SvLabel label, SvPacket *packet);
};

/* Ends with NULL. */
extern const SvCipher *const sv_ciphers[];

SvSuite sv_suite_default(const SvCipher *cipher);
/* As in "boat suite=aes-256-gcm". This text travels to the peer and goes into the key. */
void sv_suite_name(const SvSuite *suite, char name[SV_MAX_SUITE + 1]);
/* Options that `name` leaves out keep their defaults. */
bool sv_suite_parse(const char *name, SvSuite *suite);
/* Steps through every combination of choices, from the default and back to it: then false. */
bool sv_suite_next(SvSuite *suite);
bool sv_suite_authenticates(const SvSuite *suite);
const char *sv_suite_weakness(const SvSuite *suite);

bool sv_is_rtp_or_rtcp(const SvPacket *packet);

/* A started state, or NULL. */
void *sv_cipher_state_new(const SvKeyContext *context);
void sv_cipher_state_free(const SvCipher *cipher, void *state);
