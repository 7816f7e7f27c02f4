#include "link/stream/padding.h"

#include "core/bytes.h"
#include "core/rtp.h"

enum { PADDING_BIT = 0x20, EXTENSION_BIT = 0x10, CSRC_COUNT = 0x0f, MOST_PADDING = 255 };
/* From the end of RTP's padding: its count, how much of it the packet came with, and what was added
 * to the header extension, which takes what 255 bytes cannot. A field that finds no room is 0. */
enum { COUNT = 1, OWN = 2, NEW_EXTENSION = 3, WORDS = 5 };
enum { WORD = 4, ONE_BYTE_PROFILE = 0xbede };

static uint8_t *extension_of(uint8_t *rtp) {
  return rtp + SV_RTP_FIXED_HEADER + (size_t)WORD * (rtp[0] & CSRC_COUNT);
}

/* Zeros in an extension are padding too (RFC 8285). */
static void widen_header(SvPacket *packet, size_t header_size, size_t words) {
  uint8_t *end = packet->data + header_size, *extension = extension_of(packet->data);
  memmove(end + WORD * words, end, packet->size - header_size);
  memset(end, 0, WORD * words);
  packet->size += WORD * words;
  if (!(packet->data[0] & EXTENSION_BIT)) {
    packet->data[0] |= EXTENSION_BIT;
    sv_put16(extension, ONE_BYTE_PROFILE);
    words--;
  }
  sv_put16(extension + 2, (uint16_t)(sv_get16(extension + 2) + words));
}

bool sv_pad_rtp(SvPacket *packet, size_t size) {
  SvRtpHeader header;
  if (sv_is_rtcp(packet->data, packet->size))
    return true;
  if (!sv_rtp_parse(packet->data, packet->size, &header) ||
      header.padding_size > MOST_PADDING - WORDS - WORD ||
      (header.padding_size > 0 && packet->size + OWN > SV_MAX_PACKET))
    return false;
  size_t own = header.padding_size,
         more = MAX(MAX(size, packet->size) - packet->size, own ? OWN : 0);
  if (more == 0)
    return true;
  size_t words = own + more > MOST_PADDING ? (own + more - MOST_PADDING + WORD - 1) / WORD : 0;
  bool new_extension = !(packet->data[0] & EXTENSION_BIT);
  if (words > 0)
    widen_header(packet, header.header_size, words);
  more -= WORD * words;
  uint8_t *end = (uint8_t *)memset(packet->data + packet->size, 0, more) + more;
  packet->size += more;
  packet->data[0] |= PADDING_BIT;
  end[-COUNT] = (uint8_t)(own + more);
  if (own > 0)
    end[-OWN] = (uint8_t)own;
  if (words > 0) {
    end[-NEW_EXTENSION] = new_extension;
    sv_put16(end - WORDS, (uint16_t)words);
  }
  return true;
}

static bool narrow_header(SvPacket *packet, size_t header_size, size_t words, bool whole) {
  uint8_t *end = packet->data + header_size, *extension = extension_of(packet->data);
  size_t has = (size_t)(end - extension) / WORD;
  if (whole ? words != has : words >= has)
    return false;
  if (whole)
    packet->data[0] &= ~EXTENSION_BIT;
  else
    sv_put16(extension + 2, (uint16_t)(has - 1 - words));
  memmove(end - WORD * words, end, packet->size - header_size);
  packet->size -= WORD * words;
  return true;
}

bool sv_unpad_rtp(SvPacket *packet) {
  SvRtpHeader header;
  if (sv_is_rtcp(packet->data, packet->size))
    return true;
  if (!sv_rtp_parse(packet->data, packet->size, &header))
    return false;
  const uint8_t *end = packet->data + packet->size;
  size_t own = header.padding_size >= OWN ? end[-OWN] : 0;
  if (own > 0 && own + OWN > header.padding_size)
    return false;
  size_t more = header.padding_size - own, words = more >= WORDS ? sv_get16(end - WORDS) : 0;
  packet->size -= more;
  if (own == 0)
    packet->data[0] &= ~PADDING_BIT;
  return words == 0 || narrow_header(packet, header.header_size, words, end[-NEW_EXTENSION]);
}

/* As in ISO 7816: one bit, and then zeros. */
enum { MARK = 0x80 };

bool sv_pad_bytes(SvPacket *packet, size_t size) {
  if (size <= packet->size)
    return false;
  memset(packet->data + packet->size, 0, size - packet->size);
  packet->data[packet->size] = MARK;
  packet->size = size;
  return true;
}

bool sv_unpad_bytes(SvPacket *packet) {
  while (packet->size > 0 && packet->data[packet->size - 1] == 0)
    packet->size--;
  return packet->size > 0 && packet->data[--packet->size] == MARK;
}

/* Padding alone does not make a packet that must be cut into fragments. */
enum { UNFRAGMENTED = 1400, STALE_PACKETS = 2 };

size_t sv_ceiling_for(SvCeiling *ceiling, size_t size, size_t expected) {
  if (ceiling->stale > 0) {
    ceiling->stale--;
    return MIN(expected, UNFRAGMENTED);
  }
  ceiling->first = ceiling->first ? ceiling->first : size;
  ceiling->size = MAX(ceiling->size, MIN(expected, UNFRAGMENTED));
  if (size <= ceiling->size || (ceiling->size == 0 && size == ceiling->first))
    return ceiling->size;
  /* It rises in large steps, so that they are few. */
  size_t largest = MAX(size, ceiling->first), roomy = expected ? size * 5 / 4 : 2 * largest;
  return ceiling->size = MIN(roomy, UNFRAGMENTED);
}

void sv_ceiling_forget(SvCeiling *ceiling) {
  *ceiling = (SvCeiling){.stale = STALE_PACKETS};
}
