/* Finds the UDP datagram in a captured frame. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/units.h"

typedef enum {
  SV_LINK_ETHERNET,
  SV_LINK_LINUX_COOKED,
  SV_LINK_LINUX_COOKED_2,
  SV_LINK_LOOPBACK, /* BSD's */
  SV_LINK_RAW_IP,
} SvLinkLayer;

typedef struct {
  SvTime time;
  int link_type;
  const uint8_t *data;
  size_t size;
  bool clipped;
} SvFrame;

/* With no padding, so that it can be compared and hashed as bytes. */
typedef struct {
  uint8_t address[16];
  uint16_t ip_version, port;
} SvUdpAddress;

typedef struct {
  SvTime time;
  SvUdpAddress source, destination;
  const uint8_t *data;
  size_t size;
  bool clipped; /* the capture kept only the first `size` bytes */
  /* Of a packet that a key log has opened: */
  const char *caps;
  bool was_sent; /* by the end that wrote the log */
  bool repaired;
  uint8_t parity_reach; /* as in SvArrival */
} SvCaptured;

/* Sets all but `time`. False for anything but UDP, and for fragments. It names in `*skipped` a
 * layer that may hide UDP. */
bool sv_datagram_parse(SvLinkLayer layer, const uint8_t *frame, size_t size, SvCaptured *datagram,
                       const char **skipped);

/* "192.0.2.1:5004" or "[2001:db8::1]:5004". */
char *sv_udp_address_text(const SvUdpAddress *endpoint);
