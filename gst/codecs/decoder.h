/* The codecs that playout can decode. A new codec is one file and one row in decoders.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SV_FIRST_DYNAMIC_PAYLOAD_TYPE 96

typedef struct SvDecoder SvDecoder;

typedef struct {
  const SvDecoder *decoder;
  uint32_t clock_rate; /* of RTP timestamps */
  uint32_t rate;       /* of decoded audio */
  uint32_t channels;
} SvAudioFormat;

/* Audio is interleaved 16-bit samples, and a `length` counts the samples of one channel.
 *
 * A decoder's state is `state_size` plain bytes, zeroed before `init`, that own nothing. Playout
 * copies them away and back, to take back a concealment when the packet was only late. */
struct SvDecoder {
  const char *name;          /* RTP's encoding name */
  uint32_t clock_rate;       /* the usual one */
  bool any_clock_rate;       /* whether caps may name another */
  uint32_t samples_per_tick; /* of the RTP clock; 0 means 1 */
  bool stereo;               /* whether two channels are possible */
  bool describes_noise;      /* packets hold no audio: `decode` reads one, `conceal` plays it */
  const char *missing;       /* the library that this build lacks; then there are no functions */

  /* The length of a payload's audio, or 0 if it is malformed. The payload is untrusted and may be
   * empty. The functions below only get payloads that passed here, with this length. */
  size_t (*length)(const SvAudioFormat *format, const uint8_t *payload, size_t size);
  /* Both NULL for a codec without state. */
  size_t (*state_size)(const SvAudioFormat *format);
  void (*init)(void *state, const SvAudioFormat *format);
  /* Writes exactly `length`. After false the packet is concealed. */
  bool (*decode)(void *state, const uint8_t *payload, size_t size, int16_t *out, size_t length);

  /* The rest is optional. */

  /* The codec's own concealment, where it beats repeating the pitch period. `length` is a multiple
   * of `conceal_step`, at most 120 ms, and is rounded up to get there. */
  void (*conceal)(void *state, int16_t *out, size_t length);
  size_t conceal_step;
  /* How much of the audio just before it a payload repeats (in-band FEC), and its decoding. */
  size_t (*redundancy)(const uint8_t *payload, size_t size);
  bool (*recover)(void *state, const uint8_t *payload, size_t size, int16_t *out, size_t length);
  /* Whether a payload only says that the sender is silent. */
  bool (*is_silence)(const uint8_t *payload, size_t size);
  /* Whether the encoder marked a payload as holding no speech. */
  bool (*is_inactive)(const uint8_t *payload, size_t size);
  /* Whether a payload has two channels, whatever the caps said. */
  bool (*is_stereo)(const uint8_t *payload, size_t size);
};

/* Every decoder, then NULL. */
extern const SvDecoder *const sv_decoders[];

/* By encoding name, in either case. NULL if there is none. */
const SvDecoder *sv_decoder_find(const char *name);

/* A `clock_rate` or `channels` of 0 asks for the usual. False if the codec has no such format. */
bool sv_audio_format_init(SvAudioFormat *format, const SvDecoder *decoder, uint32_t clock_rate,
                          uint32_t channels);

/* The format of one of RFC 3551's static payload types. False if no decoder has it. */
bool sv_audio_format_of_payload_type(SvAudioFormat *format, uint8_t payload_type);

static inline bool sv_audio_format_equal(const SvAudioFormat *a, const SvAudioFormat *b) {
  return a->decoder == b->decoder && a->clock_rate == b->clock_rate && a->channels == b->channels;
}

extern const SvDecoder sv_opus_decoder, sv_pcmu_decoder, sv_pcma_decoder, sv_g722_decoder,
    sv_gsm_decoder, sv_l16_decoder, sv_l24_decoder, sv_comfort_noise_decoder;
