#include "ciphers/trailer.h"

#include "core/digest.h"

const SvChoice sv_auth_choices[] = {
    {SV_AUTH_POLY1305, "poly1305", "A 16-byte Poly1305-AES tag"},
    {SV_AUTH_NONE, "none", "No tag, as in the paper: anyone can forge packets"},
    {0},
};

bool sv_has_auth(const SvSuite *suite) {
  return suite->settings[SV_AUTH] != SV_AUTH_NONE;
}

bool sv_plain_body(const SvPacket *packet, SvPacket *body) {
  SvRtpHeader header;
  if (!sv_rtp_parse(packet->data, packet->size, &header) || sv_is_rtcp(packet->data, packet->size))
    return false;
  *body = (SvPacket){packet->data + header.header_size, packet->size - header.header_size};
  return true;
}

SvCipherResult sv_check_opened(const SvPacket *packet) {
  SvPacket body;
  return sv_plain_body(packet, &body) ? SV_CIPHER_OK : SV_CIPHER_MALFORMED;
}

bool sv_label_before_tag(const uint8_t *data, size_t size, size_t tag_size, SvLabel *label) {
  if (size < SV_LABEL_SIZE + tag_size)
    return false;
  size_t label_at = size - tag_size - SV_LABEL_SIZE;
  return sv_rtp_header_size(data, label_at) > 0 && sv_label_read(data + label_at, label);
}

SvPacket sv_sealed_body(const SvPacket *packet) {
  size_t header_size = sv_rtp_header_size(packet->data, packet->size);
  return (SvPacket){packet->data + header_size, packet->size - header_size};
}

void sv_trailer_start(SvTrailer *trailer, const SvKeyContext *context) {
  uint8_t key[POLY1305_AES_KEY_SIZE];
  trailer->tagged = sv_has_auth(context->suite);
  sv_derive(context, "tag", key, sizeof key);
  poly1305_aes_set_key(&trailer->mac, key);
  sv_wipe(&key);
}

static void compute_tag(SvTrailer *trailer, SvLabel label, const SvPacket *packet, uint8_t *tag) {
  uint8_t nonce[SV_NONCE_BLOCK];
  sv_nonce_block(nonce, label);
  poly1305_aes_set_nonce(&trailer->mac, nonce);
  poly1305_aes_update(&trailer->mac, packet->size, packet->data);
  sv_poly1305_aes_digest(&trailer->mac, tag);
}

void sv_trailer_append(SvTrailer *trailer, SvLabel label, SvPacket *packet) {
  sv_label_write(packet->data + packet->size, label);
  packet->size += SV_LABEL_SIZE;
  if (trailer->tagged) {
    compute_tag(trailer, label, packet, packet->data + packet->size);
    packet->size += POLY1305_AES_DIGEST_SIZE;
  }
}

bool sv_trailer_read_label(const SvSuite *suite, const uint8_t *data, size_t size, SvLabel *label) {
  return sv_label_before_tag(data, size, sv_has_auth(suite) ? POLY1305_AES_DIGEST_SIZE : 0, label);
}

bool sv_trailer_remove(SvTrailer *trailer, SvLabel label, SvPacket *packet) {
  bool genuine = true;
  if (trailer->tagged) {
    uint8_t expected[POLY1305_AES_DIGEST_SIZE];
    packet->size -= POLY1305_AES_DIGEST_SIZE;
    compute_tag(trailer, label, packet, expected);
    genuine = crypto_verify_16(expected, packet->data + packet->size) == 0;
  }
  packet->size -= SV_LABEL_SIZE;
  return genuine;
}
