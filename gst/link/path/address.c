#include "link/path/address.h"

#include <glib.h>

#include "core/bytes.h"

bool sv_address_equal(const SvAddress *a, const SvAddress *b) {
  return a->port == b->port && a->tcp == b->tcp && memcmp(a->ip, b->ip, sizeof a->ip) == 0;
}

bool sv_address_is_ipv4(const SvAddress *address) {
  return sv_get64(address->ip) == 0 && sv_get32(address->ip + 8) == 0xffff;
}

bool sv_address_is_multicast(const SvAddress *address) {
  return sv_address_is_ipv4(address) ? address->ip[12] >> 4 == 0xe : address->ip[0] == 0xff;
}

/* The longest run of two or more zero groups, which RFC 5952 writes as "::". */
static int longest_zeros(const uint8_t *ip, int *length) {
  int start = -1;
  *length = 1;
  for (int group = 0, run = 0; group < 8; group++) {
    run = sv_get16(ip + 2 * group) == 0 ? run + 1 : 0;
    if (run > *length) {
      *length = run;
      start = group - run + 1;
    }
  }
  return start;
}

SvAddressText sv_address_text(const SvAddress *address) {
  SvAddressText out;
  const uint8_t *ip = address->ip;
  if (sv_address_is_ipv4(address)) {
    g_snprintf(out.text, sizeof out.text, "%u.%u.%u.%u:%u", ip[12], ip[13], ip[14], ip[15],
               address->port);
    return out;
  }
  int zeros, start = longest_zeros(ip, &zeros), used = 1;
  out.text[0] = '[';
  for (int group = 0; group < 8; group += group == start ? zeros : 1) {
    bool first = group == 0 || (start >= 0 && group == start + zeros);
    used += g_snprintf(out.text + used, sizeof out.text - used,
                       group == start ? "::"
                       : first        ? "%x"
                                      : ":%x",
                       sv_get16(ip + 2 * group));
  }
  g_snprintf(out.text + used, sizeof out.text - used, "]:%u", address->port);
  return out;
}
